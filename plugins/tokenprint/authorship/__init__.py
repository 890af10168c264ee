"""A library that names the model family behind a text.

Most modules here need the `authorship` extra. The commands that use them are in `tokenprint.cli.authorship`.
"""
