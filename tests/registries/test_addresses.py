import pytest

from registries.addresses import registry_address, repository_address


@pytest.mark.parametrize(
    ("read", "text", "url", "host"),
    [
        (registry_address, "HTTPS://u:p@ss@R.Example/Reg.json/?t=1#x", "https://r.example/Reg.json", "r.example"),
        (registry_address, "https://r.example?mail=a@b", "https://r.example", "r.example"),
        (registry_address, "oci://GHCR.io/ns/", "oci://ghcr.io/ns", "ghcr.io"),
        (registry_address, "http://[::1]:5000/", "http://[::1]:5000", "[::1]"),
        (repository_address, "org/tasks@v1.2", "https://github.com/org/tasks@v1.2", "github.com"),
        (repository_address, "git@Git.example:org/tasks", "ssh://git.example/org/tasks", "git.example"),
        (repository_address, "u:p@git.example/org/tasks", "https://git.example/org/tasks", "git.example"),
    ],
)
def test_urls_lose_what_is_not_compared(read, text, url, host):
    address = read(text)
    assert (address.key, address.url, address.host) == (url, url, host)


@pytest.mark.parametrize("start", ["/", "C:\\", "file:///", "file://", "oci-layout:", "oci-layout:///"])
def test_paths_are_told_apart_but_never_kept(start):
    address = registry_address(f"{start}private/r")
    assert (address.host, address.url, "private" in address.key) == ("local", "", False)
    assert address == registry_address(f"{start}private/r/")
    assert address != registry_address(f"{start}other/r")
