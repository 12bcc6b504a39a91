"""tasks.parquet: a row for each task, with its folder as a gzipped tar."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from registries import limits
from registries.documents import check_task_names
from registries.errors import reading
from registries.published import Listing, Progress, PublishedDataset, PublishedTask, RegistryError
from registries.tasks import read_task
from registries.unpacking import unpacked_tar


class Parquet:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.address = str(path)

    def datasets(self) -> list[Listing]:
        with reading(self.address), self.opened() as file:
            return [Listing(self.path.stem, "", file.metadata.num_rows)]

    def read(
        self, name: str, version: str, progress: Progress, *, with_files: bool = False, commit: str = ""
    ) -> PublishedDataset:
        with reading(self.address), self.opened() as file:
            names = [PurePosixPath(path).name.removesuffix(".tar.gz") for path in _column(file, "path", str)]
            check_task_names(names)
            tasks = {}
            progress(0, len(names))
            for task_name, packed in zip(names, _column(file, "task_binary", bytes), strict=True):
                with reading(f"task {task_name}"):
                    tasks[task_name] = _read_packed(packed, with_files)
                progress(len(tasks), len(names))
        return PublishedDataset(name, version, tasks)

    @contextmanager
    def opened(self) -> Iterator[Any]:
        try:
            import pyarrow.parquet
        except ImportError:
            raise RegistryError("reading parquet needs pyarrow. Install hbench-site[parquet]") from None
        # With a buffer, a row group is read page by page and not whole.
        with pyarrow.parquet.ParquetFile(self.path, buffer_size=2**20, pre_buffer=False) as file:
            if missing := {"path", "task_binary"} - set(file.schema_arrow.names):
                raise RegistryError(f"it lacks the column {' and '.join(sorted(missing))}")
            if file.metadata.num_rows > limits.DATASET_TASKS:
                raise RegistryError(f"there are more than {limits.DATASET_TASKS:,} tasks")
            yield file


def _column(file: Any, name: str, kind: type) -> Iterator[Any]:
    for batch in file.iter_batches(batch_size=16, columns=[name], use_threads=False):
        for value in batch.column(0).to_pylist():
            if not isinstance(value, kind):
                raise RegistryError(f"the column {name} must hold {'text' if kind is str else 'bytes'} in every row")
            yield value


def _read_packed(packed: bytes, with_files: bool) -> PublishedTask:
    with unpacked_tar(io.BytesIO(packed)) as root:
        # The tar holds either the task's contents or the folder around them.
        inner = [] if (root / "task.toml").exists() else list(root.glob("*/task.toml"))
        return read_task(inner[0].parent if len(inner) == 1 else root, with_files=with_files)
