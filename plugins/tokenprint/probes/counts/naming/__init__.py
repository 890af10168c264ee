"""Comparing rows with references, with what a model is sold as, and with each other."""
