from typing import Any

from django.db import migrations
from django.db.models import F


def fill(apps: Any, schema_editor: Any) -> None:
    proposals = apps.get_model("boards", "Proposal").objects
    proposals.update(owner=F("author"))
    releases = apps.get_model("catalog", "Release").objects
    for proposal in proposals.filter(state="added"):
        name, _, version = proposal.ref.partition("@")
        release = releases.filter(name=name, version=version).first()
        proposal.dataset_id = (proposal.board and proposal.board.dataset_id) or (release and release.dataset_id)
        proposal.save(update_fields=["dataset"])


class Migration(migrations.Migration):
    dependencies = [("boards", "0042_authors_proposals")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
