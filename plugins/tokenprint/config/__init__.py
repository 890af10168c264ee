"""`models.toml`: its schema, the provider presets, and reading and editing the file."""
