"""Deciding which messages to send, and how many."""
