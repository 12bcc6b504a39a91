"""Whether two releases are one dataset: their tasks may differ only in the names of identical images."""

from collections.abc import Iterator

from registries.errors import printable
from registries.images import Images, parse_image
from registries.published import PublishedDataset, PublishedTask, RegistryError
from registries.tasks import PACKAGED_FOLDERS
from wording import few


def differences(known: PublishedDataset, candidate: PublishedDataset) -> list[str]:
    """One line per difference. Both must be read `with_files`. Images are looked up only if no file differs."""
    lines = list(_file_differences(known, candidate)) or list(_image_differences(known, candidate))
    return [printable(line) for line in lines]


def _label(dataset: PublishedDataset) -> str:
    return f"{dataset.name}@{dataset.version}" if dataset.version else dataset.name


def _file_differences(known: PublishedDataset, candidate: PublishedDataset) -> Iterator[str]:
    for name in sorted({*known.tasks, *candidate.tasks}):
        if name not in known.tasks or name not in candidate.tasks:
            yield f"{name}: only in {_label(known if name in known.tasks else candidate)}."
        elif changes := _changes(known.tasks[name], candidate.tasks[name]):
            yield f"{name}: {changes}."


def _changes(known: PublishedTask, candidate: PublishedTask) -> str:
    if known.files is None or candidate.files is None:
        raise ValueError("Datasets are compared only when read with their files.")
    # Packaging may drop files outside the digest from either copy, so those are ignored. A new file in
    # a folder that a run uses is still a difference, even if a .gitignore hides it from the digest.
    harmless = {path for path in candidate.outside_digest if not path.startswith(PACKAGED_FOLDERS)}
    kinds = {
        "changed": [path for path, content in known.files.items() if candidate.files.get(path, content) != content],
        "removed": known.files.keys() - candidate.files.keys() - known.outside_digest,
        "added": candidate.files.keys() - known.files.keys() - harmless,
    }
    return "; ".join(f"{few(paths, 5)} {kind}" for kind, paths in kinds.items() if paths)


def _image_differences(known: PublishedDataset, candidate: PublishedDataset) -> Iterator[str]:
    images = Images()
    for name in sorted(known.tasks):
        before, after = known.tasks[name].image, candidate.tasks[name].image
        if before == after:
            continue
        if not before or not after:
            yield f"{name}: only {_label(known if before else candidate)} names an image, {before or after}."
            continue
        try:
            if not images.are_identical(first := parse_image(before), second := parse_image(after)):
                one, other = images.digest(first), images.digest(second)
                yield f"{name}: the images differ. {before} is {one[:19]}, and {after} is {other[:19]}."
        except RegistryError as error:
            yield f"{name}: an image cannot be resolved. {error}"
