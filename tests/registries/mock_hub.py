"""Harbor Hub on loopback: the tables, functions and storage that Harbor asks for when it reads a public package."""

import io
import json
import tarfile
from contextlib import contextmanager
from functools import partial
from urllib.parse import parse_qsl, urlsplit

from tests.registries.publishing import QuietHandler, serve, sha256

MOST_ROWS = 1000


class Hub:
    def __init__(self):
        # Datasets' versions, with their `tasks` as (org/name, bare digest), and the tasks' archives by that digest.
        self.versions, self.tags, self.archives = [], {}, {}
        self.private = set()
        # Paths that start with this get a 503.
        self.failing = None
        self.requests = []

    def add_task(self, folder):
        """Packs every file. Returns the bare digest."""
        paths = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
        with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
            for path in paths:
                archive.add(folder / path, path)
        listing = "".join(f"{path}\0{sha256((folder / path).read_bytes())[7:]}\n" for path in paths)
        self.archives[digest := sha256(listing.encode())[7:]] = content.getvalue()
        return digest

    def publish(self, name, folders, *tags):
        """`folders` are the tasks by org/name. Returns the version's ref."""
        tasks = [(task, self.add_task(folder)) for task, folder in folders.items()]
        ref = sha256(",".join(sorted(digest for _, digest in tasks)).encode())
        revision = 1 + sum(version["name"] == name for version in self.versions)
        row = {"id": str(len(self.versions)), "revision": revision, "content_hash": ref[7:], "description": "Examples."}
        self.versions.append({"name": name, "row": row, "tasks": tasks})
        self.tags |= {(name, tag): row for tag in ("latest", *tags)}
        return ref

    def resolve(self, name, ref):
        rows = (version["row"] for version in self.versions if version["name"] == name)
        named = (row for row in rows if ref in (str(row["revision"]), f"sha256:{row['content_hash']}"))
        return next(named, self.tags.get((name, ref)))

    def select(self, table, where):
        """The rows of a table. A private task's row stays, without its content, as Harbor expects."""
        match table:
            case "package":
                kinds = {task: "task" for version in self.versions for task, _ in version["tasks"]}
                kinds |= {version["name"]: "dataset" for version in self.versions}
                name = f"{where['org.name']}/{where['name']}"
                is_seen = name in kinds and name not in self.private
                return [{"id": name, "type": kinds[name], "visibility": "public"}] if is_seen else []
            case "dataset_version" if "id" in where:
                return [self.versions[int(where["id"])]["row"]]
            case "dataset_version" | "dataset_version_tag":
                ref = where.get("tag") or where.get("revision") or f"sha256:{where['content_hash']}"
                row = self.resolve(f"{where['package.org.name']}/{where['package.name']}", ref)
                return [{**row, "package": {}, "dataset_version": row}] if row else []
            case "dataset_version_task":
                tasks = self.versions[int(where["dataset_version_id"])]["tasks"]
                return [{"task_version_id": digest, "task_version": self.task(name, digest)} for name, digest in tasks]
            case "dataset_version_file":
                return []

    def task(self, package, digest):
        org, name = package.split("/")
        seen = {"content_hash": digest, "package": {"name": name, "org": {"name": org}}}
        return None if package in self.private else seen

    def call(self, function, given):
        name = f"{given['p_org']}/{given['p_name']}"
        match function:
            case "resolve_dataset_version":
                return self.resolve(name, given["p_ref"])
            case "list_dataset_tags":
                return [{"tag": tag, "revision": it["revision"]} for (of, tag), it in self.tags.items() if of == name]
            case "resolve_task_version":
                digest = given["p_ref"].removeprefix("sha256:")
                return {"id": digest, "content_hash": digest, "archive_path": f"{digest}/dist.tar.gz"}

    def answer(self, url, body):
        self.requests.append(url)
        path, query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
        if self.failing and path.startswith(self.failing):
            return 503, {"message": "Service Unavailable", "error": "down", "statusCode": "503"}
        match path.split("/")[1:]:
            case ["storage", "v1", "object", "packages", digest, _]:
                return 200, self.archives[digest]
            case ["rest", "v1", "rpc", function]:
                return 200, self.call(function, json.loads(body))
            case ["rest", "v1", "task_version_download" | "dataset_version_download"]:
                return 201, b""
            case ["rest", "v1", table]:
                rows = self.select(table, {column: value.removeprefix("eq.") for column, value in query.items()})
                return 200, rows[int(query.get("offset", 0)) :][: min(int(query.get("limit", MOST_ROWS)), MOST_ROWS)]
        return 404, {"message": "Not Found"}


class Handler(QuietHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, hub, request, client, server):
        self.hub = hub
        # Harbor opens a hundred connections at once.
        server.socket.listen(256)
        super().__init__(request, client, server)

    def do_GET(self):
        status, answer = self.hub.answer(self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET


@contextmanager
def mock_hub():
    """Its `url` is for HARBOR_SUPABASE_URL."""
    hub = Hub()
    with serve(partial(Handler, hub)) as hub.url:
        yield hub
