"""Who may see what, and how often they may act."""
