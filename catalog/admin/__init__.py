from catalog.admin import datasets, runs

__all__ = ["datasets", "runs"]
