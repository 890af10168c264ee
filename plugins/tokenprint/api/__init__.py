"""The Python API, which the command line is built on. Import these from `tokenprint` itself."""
