"""From an uploaded archive to a typed, immutable job. Nothing here knows of Django."""
