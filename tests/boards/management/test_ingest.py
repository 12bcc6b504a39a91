import json

import pytest
from django.core.management import call_command

from boards.models import Job
from tests.jobs import JobFiles, recorded


def test_it_takes_archives_job_folders_and_folders_of_jobs(manage, tmp_path):
    for name in ("a", "b"):
        JobFiles(JobFiles.load().renew().files, name).write(tmp_path)
    printed = manage("ingest", "--json", "--user", "runner", tmp_path, tmp_path / "a", recorded("imitation"))
    assert [json.loads(line)["duplicate"] for line in printed.splitlines()] == [False, False, True, False]
    assert Job.objects.filter(owner__username="runner").count() == 3


def test_a_refusal_sets_the_exit_status_and_stops_no_other_job(db, capsys):
    with pytest.raises(SystemExit, match="1"):
        call_command("ingest", str(recorded("not-a-job")), "missing.tar.gz", str(recorded("full-mirror")))
    first, second, third, *_ = capsys.readouterr().out.splitlines()
    assert first.endswith("(no-job)") and "cannot be read" in second and "accepted" in third


def test_token_prints_a_working_token_alone(manage, visitor):
    headers = {"Authorization": f"Bearer {manage('token', 'newcomer').strip()}"}
    archive = recorded("full-mirror").read_bytes()
    response = visitor.post("/api/v1/uploads", archive, content_type="application/gzip", headers=headers)
    assert response.json()["job"]["uploader"] == "newcomer"


def test_a_file_with_two_names_is_read_under_both(manage, tmp_path):
    job = JobFiles.load()
    folder = job.write(tmp_path)
    (folder / "a-copy.json").hardlink_to(folder / job.trials[0] / "result.json")
    assert ", ranked on" in manage("ingest", folder)
