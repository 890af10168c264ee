"""Every output, each rendered from the one report model."""
