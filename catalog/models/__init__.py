from catalog.models.assessments import Assessment
from catalog.models.datasets import CatalogState, Dataset, Drift, Release, Subset, Task, TaskHash
from catalog.models.runs import CatalogRun

__all__ = ["Assessment", "CatalogRun", "CatalogState", "Dataset", "Drift", "Release", "Subset", "Task", "TaskHash"]
