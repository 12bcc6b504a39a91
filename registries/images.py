"""Tells whether two references name one container image."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar, cast

from registries.documents import parse
from registries.errors import Unreachable, reading
from registries.oci_repositories import DIGEST, RemoteRepository
from registries.published import RegistryError

DOCKER_HUB = "registry-1.docker.io"
Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Image:
    host: str
    repository: str
    # A tag or a digest.
    reference: str

    @property
    def is_pinned(self) -> bool:
        return bool(DIGEST.fullmatch(self.reference))

    def __str__(self) -> str:
        return f"{self.host}/{self.repository}{'@' if self.is_pinned else ':'}{self.reference}"


def parse_image(text: str) -> Image:
    """By Docker's rules: the first part is a host only if it looks like one, and a digest outranks a tag."""
    name, _, digest = text.partition("@")
    host, slash, path = name.partition("/")
    if not slash or not (host == "localhost" or "." in host or ":" in host):
        host, path = DOCKER_HUB, name
    repository, _, tag = path.partition(":")
    if (host := host.lower()) in (DOCKER_HUB, "docker.io", "index.docker.io"):
        host, repository = DOCKER_HUB, repository if "/" in repository else f"library/{repository}"
    return Image(host, repository, digest or tag or "latest")


class Images:
    """Caches results and failures, so that each tag is resolved once and an unreachable host is tried once."""

    def __init__(self) -> None:
        self.results: dict[Image, object] = {}
        self.dead_hosts: set[str] = set()

    def are_identical(self, first: Image, second: Image) -> bool:
        if first == second:
            return True
        one, other = self.digest(first), self.digest(second)
        return one == other or other in self.platforms(first) or one in self.platforms(second)

    def digest(self, image: Image) -> str:
        if image.is_pinned:
            return image.reference
        return self.look_up(image, lambda repository: repository.manifest_digest(image.reference))

    def platforms(self, image: Image) -> list[str]:
        """The digests of the manifests in a tag's multi-platform index."""
        if image.is_pinned:
            return []
        pinned = Image(image.host, image.repository, self.digest(image))
        manifest = self.look_up(
            pinned, lambda repository: parse(repository.manifest(pinned.reference), "image manifest")
        )
        return [each["digest"] for each in manifest.get("manifests", [])]

    def look_up(self, image: Image, fetch: Callable[[RemoteRepository], Result]) -> Result:
        if image not in self.results:
            try:
                with reading(str(image)), closing(RemoteRepository(image.host, image.repository)) as repository:
                    if image.host in self.dead_hosts:
                        raise Unreachable(f"{image.host} did not respond earlier")
                    self.results[image] = fetch(repository)
            except RegistryError as error:
                self.results[image] = error
                if isinstance(error, Unreachable):
                    self.dead_hosts.add(image.host)
        if isinstance(result := self.results[image], RegistryError):
            raise RegistryError(str(result))
        return cast(Result, result)
