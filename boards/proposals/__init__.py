"""Reads the tasks of a proposed dataset, and tells what adding it would do."""
