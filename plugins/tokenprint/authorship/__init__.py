"""Attributing a model's writing. The modules here need the `authorship` extra; this file does not."""
