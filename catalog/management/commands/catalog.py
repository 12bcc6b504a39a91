import json
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from catalog.changes import changing_catalog
from catalog.files import CatalogError, export_dataset, load_dataset, parse_catalog_file
from catalog.models import Dataset
from registries.wording import few


class Command(BaseCommand):
    help = "Keep the catalog of known datasets."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        load = actions.add_parser("load", help="add or update known datasets from catalog files")
        load.add_argument("files", nargs="+", type=Path, metavar="FILE")
        export = actions.add_parser("export", help="print a dataset's catalog file")
        export.add_argument("slug")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            getattr(self, options["action"])(options)
        except CatalogError as error:
            raise CommandError(error) from error

    def load(self, options: dict[str, Any]) -> None:
        loaded = []
        with changing_catalog():
            for path in options["files"]:
                try:
                    loaded.append(load_dataset(parse_catalog_file(path.read_bytes())))
                except (CatalogError, OSError) as error:
                    raise CatalogError(f"Nothing was loaded, because of {path}. {error}") from error
        for dataset in loaded:
            self.stdout.write(f"Loaded {dataset.title} ({dataset.slug}).")

    def export(self, options: dict[str, Any]) -> None:
        self.stdout.write(json.dumps(export_dataset(dataset_with_slug(options["slug"])), indent=1, ensure_ascii=False))


def dataset_with_slug(slug: str) -> Dataset:
    if dataset := Dataset.objects.filter(slug=slug).first():
        return dataset
    raise CatalogError(
        f"No dataset has the slug {slug}. There are: {few(Dataset.objects.values_list('slug', flat=True), 30)}."
    )
