"""Publishes tasks in every way that the site can read them, on this machine only."""

import gzip
import hashlib
import io
import json
import os
import subprocess
import tarfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import requests

from tests.programs import Process, free_port, listens, program, wait_for

EXAMPLE_TASKS = Path(__file__).parents[1] / "data" / "example-tasks.tar.gz"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
IMAGE_INDEX = "application/vnd.oci.image.index.v1+json"
LAYER = "application/vnd.oci.image.layer.v1.tar+gzip"


def example_tasks(tmp_path):
    """The folder that holds shell-basics-1.0/ and the other example datasets."""
    with tarfile.open(EXAMPLE_TASKS) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "example-tasks"


def task_folders(tasks_folder):
    return sorted(path.parent for path in tasks_folder.glob("*/task.toml"))


def git(folder, *arguments):
    command = [program("git"), "-C", folder, "-c", "user.name=Tests", "-c", "user.email=tests@example.org", *arguments]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout.strip()


def git_repository(tasks_folder):
    """Commit the folder as it is now. Returns its URL and the commit."""
    git(tasks_folder, "init", "--quiet", "--initial-branch=main")
    git(tasks_folder, "config", "uploadpack.allowFilter", "true")
    git(tasks_folder, "add", "--all", "--force")
    git(tasks_folder, "commit", "--quiet", "--allow-empty", "--message=Publish")
    return tasks_folder.as_uri(), git(tasks_folder, "rev-parse", "HEAD")


def write_json_registry(path, entries):
    """Each entry is (name, version, git_url, commit, task_names)."""
    datasets = [
        {
            "name": name,
            "version": version,
            "description": f"The {name} tasks.",
            "tasks": [{"name": task, "git_url": git_url, "git_commit_id": commit, "path": task} for task in tasks],
        }
        for name, version, git_url, commit, tasks in entries
    ]
    path.write_text(json.dumps(datasets))
    return path


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serve(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def serve_folder(folder):
    """A context manager that yields the folder's base URL, with no final slash."""
    return serve(partial(QuietHandler, directory=str(folder)))


def sha256(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def packed(task):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        archive.add(task, ".")
    return gzip.compress(content.getvalue(), mtime=0)


def package_digest(task):
    """Worked out apart from the site's code, for tasks with nothing to ignore."""
    packaged = {"task.toml", "instruction.md", "README.md", "environment", "tests", "solution", "steps"}
    paths = sorted(path.relative_to(task).as_posix() for path in task.rglob("*") if path.is_file())
    lines = [f"{path}\0{sha256((task / path).read_bytes())[7:]}\n" for path in paths if path.split("/")[0] in packaged]
    return sha256("".join(lines).encode())


class Publisher:
    """Builds OCI artifacts. A subclass stores them, with `put_blob` and `put_manifest`."""

    def blob(self, repository, media_type, content):
        self.put_blob(repository, content)
        return {"mediaType": media_type, "digest": sha256(content), "size": len(content)}

    def manifest(self, repository, tag, media_type=MANIFEST, **fields):
        content = json.dumps({"schemaVersion": 2, "mediaType": media_type, **fields}).encode()
        self.put_manifest(repository, tag, media_type, content)
        return {"mediaType": media_type, "digest": sha256(content), "size": len(content)}

    def push_dataset(self, name, version, tasks_folder, pack=packed, edit=lambda config: None):
        """Returns the manifest's digest. `edit` may change the config before it is stored."""
        repository, layers, tasks = self.namespace + name, [], []
        for task in task_folders(tasks_folder):
            layer, digest = self.blob(repository, LAYER, pack(task)), package_digest(task)
            notes = {"org.opencontainers.image.title": task.name, "dev.hbench.task.package-digest": digest}
            layers.append(layer | {"annotations": notes})
            tasks.append({"name": task.name, "layer_digest": layer["digest"], "package_digest": digest})
        config = {"name": name, "version": version, "license": "MIT", "description": f"The {name} tasks."}
        config["tasks"] = tasks
        edit(config)
        stored = self.blob(repository, "application/vnd.hbench.dataset.config.v1+json", json.dumps(config).encode())
        kind = "application/vnd.hbench.dataset.v1"
        return self.manifest(repository, version, artifactType=kind, config=stored, layers=layers)["digest"]

    def push_index(self, entries):
        """Each entry is (name, version, manifest digest)."""
        repository, kind = self.namespace + "index", "application/vnd.hbench.dataset-index.v1"
        datasets = [{"name": name, "version": version, "digest": digest} for name, version, digest in entries]
        layer = self.blob(repository, kind + "+json", json.dumps({"schema_version": 1, "datasets": datasets}).encode())
        config = self.blob(repository, "application/vnd.oci.empty.v1+json", b"{}")
        self.manifest(repository, "latest", artifactType=kind, config=config, layers=[layer])

    def image(self, repository, tag, content):
        config = self.blob(repository, "application/vnd.oci.image.config.v1+json", b"{}")
        return self.manifest(repository, tag, config=config, layers=[self.blob(repository, LAYER, content)])

    def push_image(self, repository, tag, content):
        """Returns the digest of `<host>/<repository>:<tag>`, which depends on the content alone."""
        return self.image(repository, tag, content)["digest"]


class DockerRegistry(Publisher):
    namespace = "datasets/"

    def __init__(self, host):
        self.host = host
        self.address = f"oci://{host}/datasets"

    def put_blob(self, repository, content):
        location = requests.post(f"http://{self.host}/v2/{repository}/blobs/uploads/", timeout=30).headers["Location"]
        requests.put(location, content, params={"digest": sha256(content)}, timeout=30).raise_for_status()

    def put_manifest(self, repository, tag, media_type, content):
        url = f"http://{self.host}/v2/{repository}/manifests/{tag}"
        requests.put(url, content, headers={"Content-Type": media_type}, timeout=30).raise_for_status()


class Layouts(Publisher):
    """A folder of OCI image layouts."""

    namespace = ""

    def __init__(self, folder):
        self.folder = folder
        self.address = f"oci-layout:{folder}"

    def path(self, repository, digest):
        return self.folder / repository / "blobs" / digest.replace(":", "/")

    def put_blob(self, repository, content):
        path = self.path(repository, sha256(content))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def put_manifest(self, repository, tag, media_type, content):
        self.put_blob(repository, content)
        (self.folder / repository / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
        index = self.folder / repository / "index.json"
        manifests = json.loads(index.read_text())["manifests"] if index.exists() else []
        notes = {"org.opencontainers.image.ref.name": tag}
        entry = {"mediaType": media_type, "digest": sha256(content), "size": len(content), "annotations": notes}
        others = [manifest for manifest in manifests if manifest["annotations"] != notes]
        index.write_text(json.dumps({"schemaVersion": 2, "manifests": [*others, entry]}))


@contextmanager
def docker_registry(tmp_path):
    port = free_port()
    folder = tmp_path / f"registry-{port}"
    folder.mkdir(parents=True)
    storage = {"filesystem": {"rootdirectory": str(folder / "storage")}}
    settings = {"version": "0.1", "log": {"level": "error"}, "storage": storage, "http": {"addr": f"127.0.0.1:{port}"}}
    (folder / "config.yml").write_text(json.dumps(settings))
    process = Process([program("docker-registry"), "serve", folder / "config.yml"], folder / "log")
    try:
        wait_for(lambda: listens(port))
        yield DockerRegistry(f"127.0.0.1:{port}")
    finally:
        process.kill()
