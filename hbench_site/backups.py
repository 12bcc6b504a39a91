"""A backup is a folder: the database in its own format, and a copy of every archive and pack.

The database's own format can be migrated after a restore, so an old backup opens in a later version.
"""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connection, connections, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.recorder import MigrationRecorder
from tqdm import tqdm

from boards.jobs.storage import stored_names, wanted_names
from hbench_site.models import User
from wording import few

DUMPS = {"sqlite": "database.sqlite3", "postgresql": "database.pgdump"}
MOST_DUMPS = 5


def back_up(folder: Path) -> int:
    """Works while the site runs. It succeeds only with a copy of every file that its own dump names."""
    _prepare_folder(folder)
    files, draft = folder / "files", folder / "unfinished-database"
    _copy_new_files(files)
    for _ in range(MOST_DUMPS):
        wanted = _dump(draft)
        stored = _copy_new_files(files)
        missing = {name for name in wanted if not (files / name).exists()}
        # A file that the database no longer names went with a revision or a deletion since the dump.
        if missing <= wanted_names():
            break
    else:
        draft.unlink()
        raise CommandError(f"Jobs changed during each of {MOST_DUMPS} tries. Any earlier backup is whole; try again.")
    draft.chmod(0o600)
    draft.replace(folder / DUMPS[connection.vendor])
    if lost := missing | (wanted & wanted_names()) - stored:
        raise CommandError(f"The storage lacks {few(lost)}. The rest is backed up, and no earlier copy was dropped.")
    for path in files.glob("*/*"):
        if path.relative_to(files).as_posix() not in wanted:
            path.unlink()
    return len(wanted)


def _prepare_folder(folder: Path) -> None:
    """Refuses to overwrite another site's backup. A site is identified by the time of its first migration."""
    site, stamp = f"{MigrationRecorder.Migration.objects.earliest('applied').applied}\n", folder / "set-up-at"
    if stamp.exists() and stamp.read_text() != site:
        raise CommandError(f"{folder} is the backup of another site. Check DATABASE_URL and HBENCH_DATA_DIR.")
    if not stamp.exists() and folder.exists() and any(folder.iterdir()):
        raise CommandError(f"{folder} is neither empty nor an earlier backup.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not stamp.exists():
        stamp.write_text(site)
    (folder / "files").mkdir(mode=0o700, exist_ok=True)


def restore(folder: Path) -> int:
    dump = folder / DUMPS[connection.vendor]
    if not dump.is_file():
        raise CommandError(f"{folder} has no {dump.name}, so it is no backup of this kind of database.")
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise CommandError("This site already has accounts. Restore into an empty database.")
    paths = {path.relative_to(folder / "files").as_posix(): path for path in folder.glob("files/*/*")}
    for name, path in tqdm(paths.items(), unit="file", leave=False, disable=None):
        default_storage.delete(name)
        with path.open("rb") as file:
            default_storage.save(name, File(file))
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(dump)) as saved:
            saved.backup(connection.connection)
    else:
        connection.close()
        _postgres("pg_restore", "--clean", "--if-exists", "--single-transaction", "--no-owner", "--no-acl", dump)
    return len(paths)


def _copy_new_files(files: Path) -> set[str]:
    names = stored_names()
    for name in tqdm([name for name in names if not (files / name).exists()], unit="file", leave=False, disable=None):
        (files / name).parent.mkdir(exist_ok=True)
        # Its owner may have deleted it since it was listed.
        with suppress(FileNotFoundError):
            with default_storage.open(name) as stored, (draft := files / "unfinished").open("wb") as copy:
                shutil.copyfileobj(stored, copy)
            draft.replace(files / name)
    return names


def _dump(path: Path) -> set[str]:
    """Returns the archives and packs that the dump names."""
    path.unlink(missing_ok=True)
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(path)])
        connections["dump"] = DatabaseWrapper(connection.settings_dict | {"NAME": path, "OPTIONS": {}}, "dump")
        with closing(connections["dump"]):
            return wanted_names("dump")
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        cursor.execute("SELECT pg_export_snapshot()")
        _postgres("pg_dump", "--format=custom", "--snapshot", cursor.fetchone()[0], "--file", path)
        return wanted_names()


def _postgres(program: str, *arguments: str | Path) -> None:
    database = connection.settings_dict
    # In the environment, so that no list of processes shows the password.
    given = {f"PG{key}": database[key] for key in ("HOST", "PORT", "USER", "PASSWORD")}
    given["PGSSLMODE"] = database["OPTIONS"].get("sslmode")
    environment = os.environ | {key: str(value) for key, value in given.items() if value}
    if not shutil.which(program):
        raise CommandError(f"{program} is not installed. It comes with PostgreSQL's client programs.")
    if subprocess.run([program, "--dbname", database["NAME"], *arguments], env=environment).returncode:
        raise CommandError(f"{program} failed.")
