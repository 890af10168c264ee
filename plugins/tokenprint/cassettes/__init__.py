"""Cassettes: the raw evidence, in vcrpy's JSON format, with what is needed to read it as `metadata`."""
