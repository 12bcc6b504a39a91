"""Picks the kind of source that an address names."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from registries.addresses import HARBOR_HUB, registry_address
from registries.errors import reading
from registries.folders import Folder, Zip
from registries.hub import DATASET_TOML, DatasetToml
from registries.json_registry import JsonRegistry
from registries.oci import OciLayouts, OciRegistry
from registries.parquet import Parquet
from registries.published import RegistryError, Source

KINDS = (
    "a registry's URL or file, oci://host/namespace, oci-layout:folder, a folder, a zip, a parquet file "
    "or a Hub dataset.toml"
)
# Such a password is not where a URL's parser looks for it, so it would be shown as part of the address.
_MISPLACED_PASSWORD = re.compile(r"\w+://[^/?#@:\[]*:(?!\d*/)[^/?#@]*[/?#].*@|(?!oci-layout:)[\w.-]+:[^/\\]*@")


def open_source(spelling: str) -> Source:
    """Contacts nothing. A file's kind is told by its first bytes, not by its name."""
    if not (spelling := spelling.strip()):
        raise RegistryError(f"Name a source: {KINDS}.")
    if _MISPLACED_PASSWORD.match(spelling):
        raise RegistryError("An address with a password starts with https://, and has any / ? # in it percent-encoded.")
    with reading(spelling):
        if registry_address(spelling).host == registry_address(HARBOR_HUB).host:
            raise RegistryError("Harbor Hub cannot be read without an account. Give the dataset's dataset.toml")
        if spelling.startswith("oci-layout:"):
            return OciLayouts(_existing(spelling.removeprefix("oci-layout:")))
        if not re.match(r"[A-Za-z][\w+.-]*://", spelling):
            return _open_path(_existing(spelling))
        match (url := urlsplit(spelling)).scheme:
            case "http" | "https":
                return JsonRegistry(spelling)
            case "oci":
                return OciRegistry(spelling)
            case "file" if url.netloc in ("", "localhost"):
                return _open_path(_existing(url2pathname(url.path)))
        raise RegistryError(f"a source is {KINDS}")


def _existing(spelling: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(spelling)))
    if not spelling or not (path.is_dir() or path.is_file()):
        raise RegistryError("there is no such file or folder")
    return path


def _open_path(path: Path) -> Source:
    if path.is_dir():
        return Folder(path)
    with path.open("rb") as file:
        start = file.read(2**16)
    if start.startswith(b"\x1f\x8b"):
        raise RegistryError("this is a gzipped file. Unpack it, and name the folder")
    if start.startswith(b"PK"):
        return Zip(path)
    if start.startswith(b"PAR1"):
        return Parquet(path)
    return DatasetToml(path) if DATASET_TOML.search(start) else JsonRegistry(path)
