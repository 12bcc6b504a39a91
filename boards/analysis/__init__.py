"""What the pages show beyond scores: comparisons, charts and results by task."""
