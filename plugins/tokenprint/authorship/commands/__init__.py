"""The commands under `tokenprint authorship`."""
