import os
import textwrap
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from registries.addresses import HBENCH_REGISTRY
from registries.errors import printable
from registries.published import Listing, RegistryError
from registries.sources import open_source
from wording import count


class Command(BaseCommand):
    help = "Look into a registry of datasets."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        listing = actions.add_parser("list", help=f"list the datasets of $HBENCH_REGISTRY, else {HBENCH_REGISTRY}")
        where = listing.add_mutually_exclusive_group()
        where.add_argument(
            "--registry", dest="source", metavar="REGISTRY", help="oci://HOST/NAMESPACE or oci-layout:DIR"
        )
        where.add_argument("--registry-url", dest="source", metavar="URL", help="the URL of a registry.json")
        where.add_argument("--registry-path", dest="source", metavar="PATH", help="the path of a registry.json")

    def handle(self, *args: Any, **options: Any) -> None:
        given = options["source"]
        try:
            source = open_source((os.environ.get("HBENCH_REGISTRY") or HBENCH_REGISTRY) if given is None else given)
            datasets = sorted(source.datasets(), key=lambda dataset: (dataset.name, dataset.version))
        except RegistryError as error:
            raise CommandError(error) from error
        if datasets:
            rows = [("Name", "Version", "Tasks", "Description"), *map(_row, datasets)]
            names, versions, counts = (max(len(row[column]) for row in rows) for column in range(3))
            for name, version, n_tasks, description in rows:
                self.stdout.write(f"{name:{names}}  {version:{versions}}  {n_tasks:>{counts}}  {description}".rstrip())
        self.stdout.write(f"{count(len(datasets), 'dataset')} in {source.address}")


def _row(dataset: Listing) -> tuple[str, str, str, str]:
    """Control characters are removed, so that a registry cannot send escape sequences to the terminal."""
    n_tasks = "" if dataset.n_tasks is None else f"{dataset.n_tasks:,}"
    description = textwrap.shorten(printable(dataset.description[:500]), 80, placeholder="…")
    return printable(dataset.name[:128]), printable(dataset.version[:128]), n_tasks, description
