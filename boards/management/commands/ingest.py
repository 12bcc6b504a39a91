import json
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from django.conf import settings
from django.core.files import File
from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from boards.access.owners import Sender
from boards.api.responses import refusal_body, upload_response
from boards.formatting import score_text
from boards.ingest.read import archive_read
from boards.jobfiles.refusals import Refusal
from boards.jobfiles.values import parse_object
from boards.management.accounts import account_named
from boards.pools.names import pool_name
from boards.tasks.uploads import process_upload
from boards.uploads.store import store_upload
from wording import count

if TYPE_CHECKING:
    from hbench_site.models import User

ARCHIVE_ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".txz", ".tar.bz2", ".tbz2", ".tar.zst", ".tzst")


class Command(BaseCommand):
    help = "Take job folders, folders of jobs or archives, by the same path as an upload."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--json", action="store_true", help="print one JSON object a line")
        parser.add_argument("--user", default="local", help="the account or team that owns the jobs (default: local)")
        parser.add_argument("--pool", default="", metavar="NAME", help="put the jobs in its pool of this name")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            pool = pool_name(options["pool"])
        except Refusal as refusal:
            raise CommandError(refusal.detail) from refusal
        owner, refused = account_named(options["user"]), False
        jobs = [job for path in options["paths"] for job in jobs_at(path)]
        for number, path in enumerate(jobs, start=1):
            try:
                body = ingest_path(path, owner, f"{number}/{len(jobs)} {path.name}", pool)
            except Refusal as refusal:
                body = refusal_body(refusal)
            except OSError as error:
                body = refusal_body(Refusal("bad-archive", f"{path} cannot be read: {error.strerror}."))
            refused |= "entries" not in body
            self.stdout.write(json.dumps(body) if options["json"] else describe(path, body))
        if refused:
            sys.exit(1)


def jobs_at(path: Path) -> list[Path]:
    """The jobs and archives in a folder of jobs. Anything else is taken as one job."""
    if not path.is_dir() or is_job_folder(path):
        return [path]
    children = sorted(child for child in path.iterdir() if not child.name.startswith("."))
    return [child for child in children if is_job_folder(child) or child.name.endswith(ARCHIVE_ENDINGS)] or [path]


def is_job_folder(path: Path) -> bool:
    results = (parse_object(result.read_bytes()) or {} for result in path.glob("*/result.json"))
    return (path / "lock.json").is_file() or any("task_name" in result for result in results)


@contextmanager
def as_archive(path: Path) -> Iterator[IO[bytes]]:
    if not path.is_dir():
        with path.open("rb") as archive:
            yield archive
        return
    with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as packed:
        with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as tar:
            tar.add(path.resolve(), path.resolve().name)
        packed.seek(0)
        yield packed


def ingest_path(path: Path, owner: "User", label: str, pool: str = "") -> dict[str, Any]:
    with as_archive(path) as archive:
        upload = store_upload(sender=Sender(owner, owner), archive=File(archive, path.name), pool=pool)
    with tqdm(desc=label, total=upload.size, unit="B", unit_scale=True, leave=False, disable=None) as bar:

        def advance(n_bytes: int, **_: Any) -> None:
            bar.update(n_bytes)

        archive_read.connect(advance)
        process_upload.apply((str(upload.pk),))
    upload.refresh_from_db()
    return upload_response(upload, settings.SITE_URL)[1]


def describe(path: Path, body: dict[str, Any]) -> str:
    if "entries" not in body:
        return f"{path}: {body['detail']}"
    outcome = ("already here" if body["duplicate"] else "accepted") + " and added to the pool" * body["joined_pool"]
    lines = [f"{path}: {outcome}, {body['job']['url']}"]
    for entry in (*body["entries"], *body["pooled"]):
        dataset = entry["dataset"]["label"] + ("" if entry["dataset"]["known"] else ", unreviewed dataset")
        score = score_text(entry["score"], entry["interval"] is not None)
        who = " ".join(filter(None, (entry["agent"], entry["model"])))
        if entry["pool"]:
            who += f", pooled from {count(entry['n_jobs'], 'job')}"
        status = entry["status"] if entry["standing"] else f"not public, and would be {entry['status']}"
        lines.append(f"  {who}: {score}, {status} on {dataset} ({entry['task_set']['label']})")
        if beside := entry["full_runs"]:
            lines.append(f"    {beside['summary']} {beside['caveat']}")
        lines += [f"    {found['code']}: {found['message']}" for found in entry["findings"]]
    return "\n".join(lines)
