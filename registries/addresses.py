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
    """`key` identifies a registry: its URL, or a hash of its path if it is local, so that the path stays private."""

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


def registry_address(address: str) -> RegistryAddress:
    """Drop credentials, query, fragment and final slash, and put scheme and host in lower case."""
    address = address.strip()
    match = _URL.match(address)
    if match and match["scheme"].lower() not in ("file", "oci-layout"):
        host = match["authority"].rpartition("@")[2].lower()
        return RegistryAddress(f"{match['scheme'].lower()}://{host}{match['path'].rstrip('/')}")
    path = match["authority"] + match["path"] if match else address
    return RegistryAddress("local:" + hashlib.sha256(path.rstrip("/\\").encode()).hexdigest())


def repository_address(address: str) -> RegistryAddress:
    """Harbor's `--repo` also takes `git@host:path`, `host/org/name` and GitHub's `org/name`."""
    if "://" in address or re.match(r"[/\\.~]|[A-Za-z]:[/\\]", address):
        return registry_address(address)
    if scp := _SCP.fullmatch(address):
        return registry_address(f"ssh://{scp['host']}/{scp['path'].lstrip('/')}")
    names_host = "." in address.partition("/")[0]
    return registry_address(f"https://{address}" if names_host else f"https://github.com/{address}")


def oci_address(address: str) -> RegistryAddress:
    """An OCI task's own registry, which may be a bare host."""
    names_host = re.fullmatch(r"localhost|[\w-]+(\.[\w-]+)+|[\w.-]+:\d+", address.partition("/")[0])
    return registry_address(f"oci://{address}" if names_host else address)
