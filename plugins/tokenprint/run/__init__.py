"""Measuring a suite: planning, recording, storing and resuming. All that it produces is cassettes."""
