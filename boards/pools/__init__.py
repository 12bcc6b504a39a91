"""Makes one entry from several jobs."""
