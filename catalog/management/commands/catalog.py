import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from catalog.changes import changing_catalog
from catalog.files import CatalogError, dataset_with_slug, export_dataset, parse_catalog_file
from catalog.importing import Progress, add_dataset, default_source, split_reference
from catalog.loading import load_file
from catalog.models import Drift
from catalog.syncing import accept_drift, sync
from registries.published import RegistryError
from registries.sources import KINDS, open_source


class Command(BaseCommand):
    help = "Keep the catalog of known datasets."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        load = actions.add_parser("load", help="add or update known datasets from catalog files")
        load.add_argument("files", nargs="+", type=Path, metavar="FILE")
        load.add_argument("--overwrite", action="store_true", help="also replace what a dataset's curator keeps")
        export = actions.add_parser("export", help="print a dataset's catalog file")
        export.add_argument("slug")
        add = actions.add_parser("add", help="read a published dataset and add it")
        add.add_argument("ref", metavar="REF", help="name@version, or org/name@ref on Harbor Hub")
        add.add_argument("--from", dest="source", help=f"{KINDS} (default for org/name: Harbor Hub)")
        add.add_argument("--slug", default="", help="its name in addresses (default: from its name)")
        add.add_argument("--title", default="", help="its name on pages")
        add.add_argument("--into", default="", metavar="SLUG", help="add it as another release, if it is equivalent")
        sync = actions.add_parser("sync", help="fill in missing hashes from each release's source, and report drift")
        sync.add_argument("slugs", nargs="*", metavar="SLUG")
        accept = actions.add_parser("accept", help="replace a release's tasks with those that the last sync found")
        accept.add_argument("ref", metavar="REF", help="name@version")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            getattr(self, options["action"])(options)
        except (CatalogError, RegistryError) as error:
            raise CommandError(error) from error

    def load(self, options: dict[str, Any]) -> None:
        loaded = []
        with changing_catalog():
            for path in options["files"]:
                try:
                    loaded.append(load_file(parse_catalog_file(path.read_bytes()), options["overwrite"]))
                except (CatalogError, OSError) as error:
                    raise CatalogError(f"Nothing was loaded, because of {path}. {error}") from error
        for dataset in loaded:
            dataset.refresh_from_db()
            self.stdout.write(f"Loaded {dataset.title} ({dataset.slug}). {dataset.range_question}".strip())

    def export(self, options: dict[str, Any]) -> None:
        self.stdout.write(json.dumps(export_dataset(dataset_with_slug(options["slug"])), indent=1, ensure_ascii=False))

    def add(self, options: dict[str, Any]) -> None:
        arguments = {name: options[name] for name in ("ref", "slug", "title", "into")}
        # An empty --from is a mistake, such as an unset variable, and must not lead to the Hub.
        address = default_source(options["ref"]) if options["source"] is None else options["source"]
        with progress_bar() as progress:
            _, report = add_dataset(source=open_source(address), progress=progress, **arguments)
        self.stdout.write(report)

    def sync(self, options: dict[str, Any]) -> None:
        with progress_bar() as progress:
            outcomes = sync(options["slugs"], progress)
        for outcome in outcomes:
            (self.stderr if outcome.failed else self.stdout).write(outcome.report)
        if any(outcome.failed for outcome in outcomes):
            sys.exit(1)

    def accept(self, options: dict[str, Any]) -> None:
        name, version = split_reference(options["ref"])
        drift = Drift.objects.filter(release__name=name, release__version=version).first()
        if not drift:
            raise CatalogError(f"No sync has found drift in {options['ref']}.")
        self.stdout.write(accept_drift(drift))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    with tqdm(unit=" tasks", leave=False, disable=None) as bar:

        def progress(step: str, n_done: int, n_total: int) -> None:
            if not bar.disable and (step, n_total) != (bar.desc, bar.total):
                bar.set_description_str(step, refresh=False)
                bar.reset(n_total)
            bar.update(n_done - bar.n)

        yield progress
