"""Tells which model family is really behind an LLM endpoint, and whether that has changed."""
