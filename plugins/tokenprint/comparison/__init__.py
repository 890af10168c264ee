"""Comparing vectors with references and with each other. Knows nothing of suites or files."""
