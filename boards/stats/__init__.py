"""Statistical tests. Pure functions, without Django."""
