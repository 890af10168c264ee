"""Catalogues: dated snapshots of an endpoint's model list, and of a model's hosts."""
