"""A suite's files. This is the only code that knows where anything is kept, or in what format."""

from tokenprint.store.folder import MODELS_FILE, Folder

__all__ = ["MODELS_FILE", "Folder"]
