"""A snapshot reads names from the live entry. Its marks tell it whether they are still those that were public."""

from typing import Any

from boards.jobfiles.values import fingerprint
from catalog.identity import short_reference

# With another of these, the figures may be taken for another agent's.
IDENTITY = ("agent", "agent_version", "model")
OF_THE_ENTRY = (*IDENTITY, "model_served_by", "model_quantization", "variant", "display_name")


def names_of(entry: Any) -> dict[str, str]:
    names = {field: getattr(entry, field) for field in OF_THE_ENTRY}
    dataset = short_reference(entry.dataset_name, entry.dataset_version)
    return names | {"uploader": entry.owner.username, "dataset": dataset}


def marks_of(entry: Any) -> dict[str, str]:
    return {field: fingerprint(name)[:8] for field, name in names_of(entry).items() if name}
