"""Turns a stored archive into a job's rows: read, build, redact, save."""
