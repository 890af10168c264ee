"""The counts probe: which vocabulary a model has, from the prompt-token counts that its endpoint reports."""
