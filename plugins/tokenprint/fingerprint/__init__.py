"""From readings to a fingerprint. Everything here is a pure function of what a cassette holds."""
