"""Verifies that texts are by one trained release, to a standard that releases left out of training seldom meet."""
