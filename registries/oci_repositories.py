"""One OCI repository, in a registry or as an image layout. Manifests and blobs are verified by digest."""

import hashlib
import io
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

import requests
from oras.auth import get_auth_backend
from oras.provider import Registry

from registries import limits, web
from registries.documents import parse, read_file
from registries.errors import NotFound, reading
from registries.published import RegistryError
from wording import size

MANIFEST_TYPES = (
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
)
DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
NAME = re.compile(r"[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)*")
HOST = re.compile(r"([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?")
_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)


def digest_of(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


class Repository(ABC):
    @abstractmethod
    def tags(self) -> list[str]: ...

    @abstractmethod
    def manifest(self, reference: str) -> bytes:
        """By tag or by digest."""

    @abstractmethod
    def blob_chunks(self, digest: str, limit: int) -> Iterator[bytes]: ...

    def close(self) -> None:  # noqa: B027 (a layout holds nothing open)
        pass

    def copy_blob(self, descriptor: dict[str, Any], file: IO[bytes], limit: int) -> None:
        digest, expected = descriptor["digest"], descriptor["size"]
        with reading(f"blob {digest[:19]}"):
            if expected > limit:
                raise RegistryError(f"it is larger than {size(limit)}")
            hashed = hashlib.sha256()
            for chunk in self.blob_chunks(digest, expected):
                hashed.update(chunk)
                file.write(chunk)
            if file.tell() != expected:
                raise RegistryError(f"it has {file.tell():,} bytes, where the manifest says {expected:,}")
            if f"sha256:{hashed.hexdigest()}" != digest:
                raise RegistryError("its bytes do not match its digest")
        file.seek(0)

    def document(self, descriptor: dict[str, Any], kind: str) -> Any:
        self.copy_blob(descriptor, content := io.BytesIO(), limits.DOCUMENT_BYTES)
        return parse(content.getvalue(), kind)


class RemoteRepository(Repository):
    def __init__(self, host: str, name: str) -> None:
        if not HOST.fullmatch(host) or not NAME.fullmatch(name):
            raise NotFound(f"{host}/{name} is not the name of an OCI repository")
        insecure = web.is_loopback(f"//{host}")
        self.url = f"{'http' if insecure else 'https'}://{host}/v2/{name}"
        self.client = Registry(host, insecure=insecure)
        self.client.session = web.Session(self.url)
        self.client.auth = get_auth_backend("token", self.client.session, insecure)

    def close(self) -> None:
        self.client.session.close()

    def request(self, path: str, method: str = "GET") -> requests.Response:
        # Unwrapped: every public oras call retries a failure for over two minutes, with no option to turn that off.
        # get_manifest() and pull() would also send the machine's Docker credentials.
        send = partial(Registry.do_request.__wrapped__, self.client, f"{self.url}/{path}", method, stream=True)
        accept = {"Accept": ", ".join(MANIFEST_TYPES)}
        try:
            with web.plain_errors():
                response: requests.Response = send(headers=dict(accept))
                if response.status_code == 401:
                    # oras keeps sending an expired token after a 401, so clear it to get a new one.
                    self.client.auth.set_token_auth("")
                    response = send(headers=dict(accept))
        except (ValueError, AttributeError):
            raise NotFound("the registry gives no anonymous access: the repository is private or missing") from None
        web.check_status(response)
        return response

    def tags(self) -> list[str]:
        tags: list[str] = []
        query = ""
        for _ in range(limits.TAG_PAGES):
            response = self.request(f"tags/list{query}")
            tags += parse(b"".join(web.chunks(response, limits.SMALL_DOCUMENT_BYTES)), "tag list")["tags"] or []
            if "next" not in response.links:
                return tags
            # Only the link's query, so that it cannot send the token elsewhere.
            following = "?" + urlsplit(response.links["next"]["url"]).query
            if following == query or len(tags) > limits.DATASET_TASKS:
                break
            query = following
        raise RegistryError("its list of tags does not end")

    def manifest(self, reference: str) -> bytes:
        response = self.request(_manifest_path(reference))
        content = b"".join(web.chunks(response, limits.DOCUMENT_BYTES))
        for stated in (reference, response.headers.get("Docker-Content-Digest", "")):
            if DIGEST.fullmatch(stated) and stated != digest_of(content):
                raise RegistryError("the manifest's bytes do not match its digest")
        return content

    def manifest_digest(self, tag: str) -> str:
        """Tries HEAD first, which Docker Hub does not count against its rate limit on pulls."""
        with closing(self.request(_manifest_path(tag), "HEAD")) as response:
            stated = response.headers.get("Docker-Content-Digest", "")
        return stated if DIGEST.fullmatch(stated) else digest_of(self.manifest(tag))

    def blob_chunks(self, digest: str, limit: int) -> Iterator[bytes]:
        return web.chunks(self.request(f"blobs/{digest}"), limit)


def _manifest_path(reference: str) -> str:
    if not _TAG.fullmatch(reference) and not DIGEST.fullmatch(reference):
        raise NotFound(f"{reference!r} is not a tag")
    return f"manifests/{reference}"


class Layout(Repository):
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def tagged(self) -> dict[str, dict[str, Any]]:
        if not (self.folder / "index.json").is_file():
            raise NotFound(f"{self.folder.name} is not an OCI image layout")
        index = parse(read_file(self.folder / "index.json", limits.DOCUMENT_BYTES), "layout index")
        return {
            tag: manifest
            for manifest in index["manifests"]
            if (tag := manifest.get("annotations", {}).get("org.opencontainers.image.ref.name"))
        }

    def tags(self) -> list[str]:
        return list(self.tagged())

    def manifest(self, reference: str) -> bytes:
        for tag, descriptor in self.tagged().items():
            if reference in (tag, descriptor["digest"]):
                self.copy_blob(descriptor, content := io.BytesIO(), limits.DOCUMENT_BYTES)
                return content.getvalue()
        raise NotFound(f"nothing is tagged {reference}")

    def blob_chunks(self, digest: str, limit: int) -> Iterator[bytes]:
        path = self.folder / "blobs" / digest.replace(":", "/")
        if not path.is_file():
            raise RegistryError("it is missing")
        if path.stat().st_size > limit:
            raise RegistryError(f"it is larger than the {limit:,} bytes that the manifest says")
        with path.open("rb") as file:
            yield from iter(partial(file.read, 2**20), b"")
