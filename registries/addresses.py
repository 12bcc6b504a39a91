"""Registry addresses in the form in which they are compared, stored and shown."""

import hashlib
import re
from dataclasses import dataclass

HARBOR_REGISTRY = "https://raw.githubusercontent.com/laude-institute/harbor/main/registry.json"
HARBOR_HUB = "https://hub.harborframework.com"
HBENCH_REGISTRY = "oci://ghcr.io/node-q/hbench-datasets"

_URL = re.compile(r"(?P<scheme>[a-zA-Z][a-zA-Z0-9+.-]+)://(?P<authority>[^/?#]*)(?P<path>[^?#]*)")
_SCP = re.compile(r"[^/@:]+@(?P<host>[^/@:]+):(?P<path>.*)")


@dataclass(frozen=True, slots=True)
class RegistryAddress:
    """`key` tells registries apart. It is the URL, or for a path on someone's machine only a hash of it."""

    key: str

    @property
    def url(self) -> str:
        return self.key if "://" in self.key else ""

    @property
    def host(self) -> str:
        if match := _URL.match(self.url):
            return re.sub(r":\d*$", "", match["authority"])
        return "unknown registry" if self == UNKNOWN else "local"


LOCAL = RegistryAddress("local")
# Only config.json names a registry, and a job may lack that file.
UNKNOWN = RegistryAddress("unknown")


def registry_address(spelling: str) -> RegistryAddress:
    """Drop credentials, query, fragment and final slash, and put scheme and host in lower case."""
    spelling = spelling.strip()
    match = _URL.match(spelling)
    if match and match["scheme"].lower() not in ("file", "oci-layout"):
        host = match["authority"].rpartition("@")[2].lower()
        return RegistryAddress(f"{match['scheme'].lower()}://{host}{match['path'].rstrip('/')}")
    path = match["authority"] + match["path"] if match else spelling
    return RegistryAddress("local:" + hashlib.sha256(path.rstrip("/\\").encode()).hexdigest())


def repository_address(spelling: str) -> RegistryAddress:
    """Harbor's `--repo` also takes `git@host:path`, `host/org/name` and GitHub's `org/name`."""
    if "://" in spelling or re.match(r"[/\\.~]|[A-Za-z]:[/\\]", spelling):
        return registry_address(spelling)
    if scp := _SCP.fullmatch(spelling):
        return registry_address(f"ssh://{scp['host']}/{scp['path'].lstrip('/')}")
    names_host = "." in spelling.partition("/")[0]
    return registry_address(f"https://{spelling}" if names_host else f"https://github.com/{spelling}")


def oci_address(spelling: str) -> RegistryAddress:
    """An OCI task's own registry, which may be a bare host."""
    names_host = re.fullmatch(r"localhost|[\w-]+(\.[\w-]+)+|[\w.-]+:\d+", spelling.partition("/")[0])
    return registry_address(f"oci://{spelling}" if names_host else spelling)
