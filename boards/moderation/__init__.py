"""Reports from readers, and what maintainers decide."""
