"""Paraphrasing and back-translating texts, to test whether their author can still be named."""
