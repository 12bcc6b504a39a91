"""Reads a proposal's source once, into a pack: a record of each task's text, and a last one of the whole dataset."""

import json
import re
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage

from boards.jobfiles.pack import PackWriter
from boards.jobs.storage import PACKS
from boards.models import Proposal, ProposalReading
from boards.proposals.contents import ShownFile
from boards.proposals.files import ProposalError, check_room, stored
from catalog.changes import exclusive_write
from catalog.forms import MOST_SUBSETS
from catalog.importing import catalog_document, split_reference
from redaction.keys import is_text
from registries import limits
from registries.addresses import HARBOR_HUB
from registries.documents import storable
from registries.folders import Zip
from registries.hub import DATASET_TOML, DatasetToml
from registries.parquet import Parquet
from registries.published import PublishedTask, RegistryError, Source
from registries.sources import open_source
from registries.task_files import SizeLimit
from registries.tasks import watching
from wording import size

# Of one file, and of one task.
MOST_TEXT, MOST_TEXT_OF_A_TASK = 2**18, 2**21
MOST_LISTED = 500
# Any attached file may unpack to this, however well it is compressed.
SMALL = 2**28
QUOTA_STEP = 2**24
# In the page's order. The text of any other file is not kept.
_SHOWN = [re.compile(each) for each in (r"(steps/[^/]+/)?instruction\.md\Z", r"(steps/[^/]+/)?tests/", r"task\.toml\Z")]


class Replaced(Exception):
    """The proposal has another source by now, or is gone."""


def kind_of(file: IO[bytes]) -> type[Zip | Parquet | DatasetToml]:
    """Never a JSON registry, as `open_source` would guess: that names repositories and folders on this machine."""
    file.seek(0)
    start = file.read(2**16)
    file.seek(0)
    if start.startswith(b"PK"):
        return Zip
    if start.startswith(b"PAR1"):
        return Parquet
    if DATASET_TOML.search(start) and is_text(start):
        return DatasetToml
    raise ProposalError("This is not a zip, a parquet file or a dataset.toml. Zip the folder that holds your tasks.")


def read(reading: ProposalReading) -> None:
    """Raises ProposalError, RegistryError or CatalogError with what its author can correct, or Replaced."""
    proposal, row, shown_at = reading.proposal, ProposalReading.objects.filter(pk=reading.pk), 0.0

    def progress(n_done: int, n_tasks: int) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > 0.5:
            shown_at = time.monotonic()
            if not row.update(n_done=n_done, n_tasks=n_tasks):
                raise Replaced

    with TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as file:
        texts = _Texts(proposal, PackWriter(file))
        with (
            nullcontext(open_source(reading.source, is_trusted=False))
            if reading.source
            else _attached(proposal) as source
        ):
            with watching(texts.add):
                published = source.read(*split_reference(reading.ref), progress)
            address = source.address if reading.source or source.address == HARBOR_HUB else ""
        if max(len(published.name), len(published.version)) > 255:
            raise ProposalError("Its name and its version may each have 255 characters.")
        if len((document := catalog_document(published, address))["subsets"]) > MOST_SUBSETS:
            raise ProposalError(f"Its tasks name more than {MOST_SUBSETS} splits, and each would be a board.")
        # A dataset.toml has a name of its own.
        ref = reading.ref if reading.source else f"{published.name}@{published.version}"[:500]
        at = texts.pack.append_record({"document": document, "texts_at": texts.offsets})
        n_bytes = file.tell()
        with stored(PACKS, file) as name, exclusive_write():
            check_room(proposal.owner, n_bytes)
            if not row.filter(file="").update(file=name, contents_at=at, n_tasks=len(published.tasks)):
                raise Replaced
            Proposal.objects.filter(pk=proposal.pk).update(size=proposal.file_size + n_bytes, ref=ref)


def _most_bytes(proposal: Proposal) -> int:
    """Anyone with an account can attach a file, so a small one may not fill the disk."""
    expanded = max(SMALL, settings.JOB_LIMITS.expansion * proposal.file_size)
    return min(expanded, limits.DATASET_BYTES) if proposal.file else limits.DATASET_BYTES


@contextmanager
def _attached(proposal: Proposal) -> Iterator[Source]:
    if not proposal.file:
        raise Replaced
    with NamedTemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as copy:
        with default_storage.open(proposal.file) as original:
            shutil.copyfileobj(original, copy)
        kind, path = kind_of(copy), Path(copy.name)
        try:
            yield Zip(path, Path(proposal.filename).stem, _most_bytes(proposal)) if kind is Zip else kind(path)
        except RegistryError as error:
            raise RegistryError(str(error).replace(copy.name, proposal.filename)) from error


class _Texts:
    """Keeps what a maintainer reads of each task, and holds the tasks together to the limits of a dataset."""

    def __init__(self, proposal: Proposal, pack: PackWriter) -> None:
        self.owner, self.pack = proposal.owner, pack
        self.limit = SizeLimit(limits.DATASET_FILES, _most_bytes(proposal))
        # By a task's checksum, which covers more files than its digest.
        self.offsets: dict[str, int] = {}
        self.n_metadata_bytes = self.checked_at = 0

    def add(self, task: PublishedTask, root: Path, paths: Collection[str]) -> None:
        sizes = {path: (root / path).stat().st_size for path in paths}
        try:
            for n_bytes in sizes.values():
                self.limit.add(n_bytes)
        except RegistryError as error:
            raise ProposalError(f"The dataset is too large: {error}.") from None
        self.n_metadata_bytes += len(json.dumps(task.metadata))
        if self.n_metadata_bytes > limits.DOCUMENT_BYTES:
            raise ProposalError(f"The tasks have more than {size(limits.DOCUMENT_BYTES)} of metadata.")
        self.offsets[task.checksum] = at = self.pack.append_record([len(sizes), list(_shown_files(root, sizes))])
        if at > self.checked_at + QUOTA_STEP:
            check_room(self.owner, at)
            self.checked_at = at


def _shown_files(root: Path, sizes: dict[str, int]) -> Iterator[ShownFile]:
    ranks = {path: next((i for i, shown in enumerate(_SHOWN) if shown.match(path)), len(_SHOWN)) for path in sizes}
    room = MOST_TEXT_OF_A_TASK
    for path in sorted(sizes, key=lambda path: (ranks[path], path.count("/"), path))[:MOST_LISTED]:
        text, start = None, b""
        if ranks[path] < len(_SHOWN):
            with (root / path).open("rb") as file:
                start = file.read(min(MOST_TEXT, room))
            if is_text(start):
                text, room = storable(start.decode(errors="replace")), room - len(start)
        yield ShownFile(storable(path), sizes[path], text, is_cut=len(start) < sizes[path])
