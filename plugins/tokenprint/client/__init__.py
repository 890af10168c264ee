"""Calling one model: its address, retries, pace, budget and provider. Nothing here knows a probe or a suite."""
