"""How much a source may make the site read, and how long it may take. docs/maintaining.md lists these."""

SILENT_SECONDS = 30
SLOWEST_BYTES_PER_SECOND = 10 * 2**10
# After a 429: how often one request is sent, and how long it waits in all.
BUSY_TRIES = 5
BUSY_SECONDS = 120
GIT_SECONDS = 30 * 60
HARBOR_SECONDS = 30 * 60

SMALL_DOCUMENT_BYTES = 2**20
DOCUMENT_BYTES = 64 * 2**20

TASK_BYTES = 4 * 2**30
TASK_FILES = 100_000
DATASET_BYTES = 32 * 2**30
DATASET_FILES = 2_000_000
DATASET_TASKS = 100_000
TAG_PAGES = 1_000
