"""Reads a stored archive into a job in memory, and stores its pack."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.db import Error
from django.dispatch import Signal
from tqdm.utils import CallbackIOWrapper

from boards.jobfiles import job as files
from boards.jobfiles.fingerprints import files_fingerprint
from boards.jobfiles.folder import open_job_folder
from boards.jobfiles.reader import read_folder, results_fingerprint
from boards.jobfiles.refusals import Limits, Refusal
from boards.jobfiles.secrets import Secrets, secrets_of
from boards.jobs.quota import pack_check
from boards.jobs.storage import SavedPack, save_pack, stored_secrets
from boards.models import Job, Upload

# Sent with `n_bytes` as an archive is read.
archive_read = Signal()


@dataclass(frozen=True)
class ParsedUpload:
    source: files.Job
    fingerprint: str
    secrets: Secrets
    pack: SavedPack

    @property
    def has_secrets(self) -> bool:
        """Nearly every job has a home folder, but not in the name of a task or trial."""
        return bool(set(self.secrets.values).difference(self.source.home_folders) or self.source.files_with_keys)


@contextmanager
def read_upload(upload: Upload, known_secrets: Iterable[str] | None = None) -> Iterator[ParsedUpload]:
    """The pack is stored first, so that no row ever lacks it, and deleted if no job takes it."""
    parsed = _read(upload, known_secrets)
    try:
        yield parsed
    finally:
        with suppress(Error):
            if not Job.objects.filter(public_id=parsed.source.id, pack=parsed.pack.name).exists():
                default_storage.delete(parsed.pack.name)


def _read(upload: Upload, known_secrets: Iterable[str] | None) -> ParsedUpload:
    pack_file: Any
    fits = pack_check(upload.owner) if upload.has_quota and not upload.is_finished else None
    with (
        default_storage.open(upload.archive_name) as archive,
        TemporaryUploadedFile("pack", None, 0, None) as pack_file,
    ):
        watched: Any = CallbackIOWrapper(lambda n_bytes: archive_read.send(Upload, n_bytes=n_bytes), archive)
        folder = open_job_folder(watched, pack_file, _limits(upload), fits)
        source = read_folder(folder, settings.JOB_LIMITS)
        earlier = _earlier_secrets(source, upload) if known_secrets is None else known_secrets
        secrets = Secrets([*secrets_of(source), *earlier])
        return ParsedUpload(source, results_fingerprint(source.entries), secrets, save_pack(folder, secrets))


def _limits(upload: Upload) -> Limits:
    """An archive that was accepted stays readable, however far it expands."""
    limits: Limits = settings.JOB_LIMITS
    return replace(limits, expansion=limits.unpacked_bytes) if upload.is_finished else limits


def read_files_fingerprint(upload: Upload) -> str:
    """A missing or refused archive gets a unique value, so that nothing counts as its duplicate."""
    try:
        with (
            default_storage.open(upload.archive_name) as archive,
            tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as pack_file,
        ):
            return files_fingerprint(open_job_folder(archive, pack_file, _limits(upload)), settings.JOB_LIMITS)
    except (FileNotFoundError, Refusal):
        return upload.pk.hex


def _earlier_secrets(source: files.Job, upload: Upload) -> list[str]:
    """An owner who takes a key out of config.json and uploads again may have left it in a log."""
    job = Job.objects.filter(public_id=source.id, owner__in=upload.owner_ids).first()
    return stored_secrets(job).values if job else []
