"""`serve`, started as operators really start it."""

from tests.jobs import run_of
from tests.programs import wait_for


def test_it_serves_from_any_folder_and_links_to_its_port(new_site, tmp_path):
    site = new_site(HBENCH_SITE_URL="").start(cwd=tmp_path)
    assert site.get("/readyz").json()["workers"] == "ok"
    assert site.upload(site.key, run_of("x/a")).status_code == 201
    assert f"{site.url}/jobs/" in site.manage("ingest", run_of("x/b").write(tmp_path))


def test_it_is_not_ready_while_its_task_processes_cannot_start(new_site, tmp_path):
    (broken := tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['genai_prices.data'] = None\n")
    site = new_site(PYTHONPATH=str(broken.parent)).start()
    ready = site.get("/readyz")
    assert (ready.status_code, ready.json()["workers"]) == (503, "failing")


def test_it_is_ready_once_a_worker_responds(cluster):
    assert cluster.get("/readyz").json()["workers"] == "failing"
    cluster.worker()
    assert wait_for(lambda: cluster.get("/readyz").ok)
