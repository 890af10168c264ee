"""Measuring: the only stage that touches the network. All that it produces is cassettes."""
