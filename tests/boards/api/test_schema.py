"""The OpenAPI document, and schemathesis against a running site."""

import subprocess
import sys

from tests.jobs import run_of


def test_the_openapi_document_is_valid_and_can_be_browsed(manage, visitor):
    manage("spectacular", "--validate", "--fail-on-warn")
    assert "/api/v1/uploads" in visitor.get("/api/v1/schema").json()["paths"]
    assert "/api/v1/boards/{slug}/entries" in visitor.get("/api/").text
    tried = visitor.get("/api/try/", {"route": "/api/v1/boards/{slug}", "slug": "shell-basics"}, follow=True)
    assert tried.json()["slug"] == "shell-basics"


def test_schemathesis_finds_no_server_error_and_no_response_outside_the_schema(prepared_site, tmp_path):
    with prepared_site(tmp_path) as site:
        token = site.start().key
        job = site.upload(token, run_of("x/a")).json()["job"]["id"]
        (tmp_path / "schemathesis.toml").write_text(
            f"""
            [[operations]]
            include-path = "/api/v1/jobs/{{id}}"
            include-method = "PATCH"
            parameters = {{ id = "{job}" }}
            [[operations]]
            include-path-regex = "/boards/"
            parameters = {{ slug = "shell-basics" }}
            """
        )
        options = ["--checks", "not_a_server_error,response_schema_conformance", "--phases", "coverage,fuzzing"]
        options += ["--seed", "1", "--max-examples", "25", "--generation-database", "none"]
        command = ["run", f"{site.url}/api/v1/schema", "-H", f"Authorization: Bearer {token}", *options]
        program = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"]
        done = subprocess.run([*program, *command], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Traceback" not in site.log


def test_the_schema_takes_no_version(visitor):
    assert visitor.get("/api/v1/schema?version=%0A").json() == visitor.get("/api/v1/schema").json()
