"""Receives and stores archives, and forecasts a job's board."""
