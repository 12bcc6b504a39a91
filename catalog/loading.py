from catalog.edits import recording
from catalog.files import CatalogError, Document, load_dataset
from catalog.models import Dataset, Edit


def load_file(document: Document, overwrite: bool) -> Dataset:
    """As `catalog load` does: into the history, and over a curator's work only if asked. Use `changing_catalog`."""
    if not (known := Dataset.objects.filter(slug=document["slug"]).first()):
        return load_dataset(document)
    with recording(edit := Edit(dataset=known, role=Edit.Role.FILE)):
        dataset = load_dataset(document)
    if known.curator and edit.changes and not overwrite:
        raise CatalogError(
            f"{known.curator} curates {known}, and the file would replace: {edit.summary}. "
            "Start from `catalog export`, and add --overwrite to replace what differs."
        )
    return dataset
