"""How much a source may make the site read, and how long it may take. docs/registries.md lists these."""

SILENT_SECONDS = 30
SLOWEST_BYTES_PER_SECOND = 10 * 2**10
GIT_SECONDS = 30 * 60

SMALL_DOCUMENT_BYTES = 2**20
DOCUMENT_BYTES = 64 * 2**20

TASK_BYTES = 4 * 2**30
TASK_FILES = 100_000
DATASET_BYTES = 32 * 2**30
DATASET_FILES = 2_000_000
DATASET_TASKS = 100_000
