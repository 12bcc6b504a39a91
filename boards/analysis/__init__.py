"""What readers learn from entries beyond their scores."""
