"""Picks the kind of source that an address names."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from registries.addresses import HARBOR_HUB, registry_address
from registries.errors import reading
from registries.folders import Folder, Zip
from registries.hub import DATASET_TOML, DatasetToml, HarborHub
from registries.json_registry import JsonRegistry
from registries.oci import OciLayouts, OciRegistry
from registries.parquet import Parquet
from registries.published import RegistryError, Source

KINDS = (
    "a registry's URL or file, oci://host/namespace, oci-layout:folder, a folder, a zip, a parquet file, "
    "Harbor Hub's address or a dataset.toml"
)
# Matches a password that urlsplit would not recognise, and that would therefore be shown as part of the address.
_MISPLACED_PASSWORD = re.compile(r"\w+://[^/?#@:\[]*:(?!\d*/)[^/?#@]*[/?#].*@|(?!oci-layout:)[\w.-]+:[^/\\]*@")


def open_source(spelling: str, is_trusted: bool = True) -> Source:
    """The source at the address `spelling`. Makes no request. A file's kind is detected from its first bytes."""
    if not (address := spelling.strip()):
        raise RegistryError(f"Name a source: {KINDS}.")
    if _MISPLACED_PASSWORD.match(address):
        raise RegistryError("An address with a password starts with https://, and has any / ? # in it percent-encoded.")
    with reading(address):
        if registry_address(HARBOR_HUB).host in (registry_address(address).host, address.partition("/")[0]):
            return HarborHub()
        if address.startswith("oci-layout:"):
            return OciLayouts(_existing(address.removeprefix("oci-layout:")))
        if not re.match(r"[A-Za-z][\w+.-]*://", address):
            return _open_path(_existing(address))
        match (url := urlsplit(address)).scheme:
            case "http" | "https":
                return JsonRegistry(address, is_trusted)
            case "oci":
                return OciRegistry(address)
            case "file" if url.netloc in ("", "localhost"):
                return _open_path(_existing(url2pathname(url.path)))
        raise RegistryError(f"a source is {KINDS}")


def _existing(location: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(location)))
    if not location or not (path.is_dir() or path.is_file()):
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
