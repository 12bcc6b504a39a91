"""Reads an uploaded archive into a typed, immutable job. Nothing here imports Django."""
