"""A suite on disk: its settings, its models, and each model's stored evidence."""
