from catalog.models.assessments import Assessment
from catalog.models.datasets import CatalogState, Dataset, Drift, Release, Subset, Task, TaskHash
from catalog.models.edits import Edit
from catalog.models.runs import CatalogRun

__all__ = [
    "Assessment",
    "CatalogRun",
    "CatalogState",
    "Dataset",
    "Drift",
    "Edit",
    "Release",
    "Subset",
    "Task",
    "TaskHash",
]
