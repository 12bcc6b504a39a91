"""`setup` adds a shipped dataset only once, so a site that has one gets its new facts here."""

from typing import Any

from django.db import migrations

SHIPPED = ("terminal-bench-2", "swebench-verified", "humanevalfix", "aider-polyglot", "livecodebench-v6")
KNOWN_ISSUES = {
    "terminal-bench-2": "The image of adaptive-rejection-sampler holds its encrypted solution. hbench removes it from the agent's sandbox and Harbor does not, so their scores on that task can differ.",
    "aider-polyglot": "The tasks' images hold their encrypted solutions. hbench removes them from the agent's sandbox and Harbor does not, so the two runners' scores can differ.",
    "livecodebench-v6": "The tasks' images hold their hidden tests. hbench removes them from the agent's sandbox and Harbor does not, so the two runners' scores can differ.",
}


def update_shipped_datasets(apps: Any, schema_editor: Any) -> None:
    for dataset in apps.get_model("catalog", "Dataset").objects.filter(slug__in=SHIPPED):
        dataset.range_state = "set"
        dataset.known_issues = f"{dataset.known_issues}\n\n{KNOWN_ISSUES.get(dataset.slug, '')}".strip()
        dataset.save(update_fields=["range_state", "known_issues"])


class Migration(migrations.Migration):
    dependencies = [("catalog", "0002_real_runs")]
    operations = [migrations.RunPython(update_shipped_datasets, migrations.RunPython.noop)]
