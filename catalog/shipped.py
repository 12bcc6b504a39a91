"""The known datasets that come with the site."""

from pathlib import Path

from django.db.models import Q

from catalog.files import load_dataset, parse_catalog_file
from catalog.models import CatalogState, Dataset

DATA_DIR = Path(__file__).parent / "data"
# In the order in which they are first featured.
SHIPPED = ("terminal-bench-2", "swebench-verified", "humanevalfix", "aider-polyglot", "livecodebench-v6")


def load_shipped_datasets() -> list[Dataset]:
    """Add each one once only, so that what a maintainer has since edited or deleted stays so."""
    loaded_before = CatalogState.objects.get().shipped
    added = []
    for slug in SHIPPED:
        if slug in loaded_before:
            continue
        document = parse_catalog_file((DATA_DIR / f"{slug}.json").read_bytes())
        clash = Q(slug=slug)
        for release in document["releases"]:
            clash |= Q(releases__name=release["name"], releases__version=release["version"])
        if not Dataset.objects.filter(clash).exists():
            added.append(load_dataset(document))
    CatalogState.objects.update(shipped=sorted({*loaded_before, *SHIPPED}))
    return added
