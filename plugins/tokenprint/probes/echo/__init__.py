"""The echo: naming a model's vocabulary from where an output cap cuts off its copy of a text."""

from tokenprint.probes.echo.probe import Echo

__all__ = ["Echo"]
