import io
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.jobs import FOLDERS, JobFiles, archive_of, checked_in, run_of


def identify(client, path="/api/v1/identify", **documents):
    encoded = {name: each if isinstance(each, bytes) else json.dumps(each).encode() for name, each in documents.items()}
    return client.post(path, {name: io.BytesIO(data) for name, data in encoded.items()})


def codes(response):
    return [found["code"] for found in response.json()["entries"][0]["findings"]]


@pytest.mark.parametrize(
    "name",
    [
        *("full-mirror", "full-two-agents", "two-datasets", "imitation", "subset-by-name", "full-long-timeout"),
        *("harbor-0.6", "hbench-oci", "contest-v2-selection", "local-single-task", "full-baselines"),
    ],
)
def test_it_foretells_the_uploads_response_and_stores_nothing(owner, visitor, name):
    job = JobFiles.load(name)
    with CaptureQueriesContext(connection) as queries:
        foretold = identify(visitor, lock=job.lock, config=job.config).json()["entries"]
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}
    for before, after in zip(foretold, owner.upload(name).json()["entries"], strict=True):
        assert "score" not in before
        for field in ("board", "dataset", "task_set", "model", "status", "n_trials"):
            assert before[field] == after[field]


def test_a_lock_alone_finds_a_known_board_and_says_what_it_lacks_for_another(visitor):
    known = identify(visitor, lock=JobFiles.load().lock)
    assert (known.json()["entries"][0]["board"]["slug"], codes(known)) == ("shell-basics", [])
    assert "if config.json asks for shell-basics@1.0" in known.json()["entries"][0]["assumption"]
    assert codes(identify(visitor, lock=JobFiles.load("contest-v2").lock))[-1] == "no-config"


def test_each_setting_that_would_unrank_is_named_on_the_page(visitor):
    job = JobFiles.load().set_everywhere("timeout_multiplier", 2).set_everywhere("verifier.disable", True)
    job.config["retry"] = {"max_retries": 2, "exclude_exceptions": []}
    page = identify(visitor, "/which-board/", lock=job.lock, config=job.config).text
    assert all(
        words in page for words in ("will not be ranked", "timeout_multiplier = 2", "verifier.disable", "may-reroll")
    )


def test_a_draft_does_not_make_its_board_exist(owner, visitor):
    job = JobFiles.load("contest-v2")
    draft = owner.entry(job, "?draft=true")
    assert not identify(visitor, lock=job.lock, config=job.config).json()["entries"][0]["board_exists"]
    owner.change(draft.job, state="public")
    assert identify(visitor, lock=job.lock, config=job.config).json()["entries"][0]["board_exists"]


def test_a_quick_run_is_recognised(owner, other, visitor):
    job = run_of("x/a")
    checked_in(job, owner.check_in(job, task_set="quick").json())
    responses = [
        identify(client, lock=job.lock, config=job.config).json() for client in (visitor, owner.api, other.api)
    ]
    assert [response["entries"][0]["task_set"]["kind"] for response in responses] == ["quick", "quick", "selection"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_by_other_editors_give_the_same_response(visitor, encoding):
    lock = JobFiles.load().lock
    saved = json.dumps(lock, indent=2).replace("\n", "\r\n").encode(encoding)
    assert identify(visitor, lock=saved).json() == identify(visitor, lock=lock).json()


def test_wrong_files_are_named(visitor, settings):
    job = JobFiles.load()
    for files, code in [
        ({"config": job.config}, "no-lock"),
        ({"lock": job.config}, "bad-file"),
        ({"lock": job.lock, "config": job.lock}, "bad-file"),
        ({"lock": b"{"}, "bad-file"),
        ({"lock": {"trials": []}}, "bad-file"),
    ]:
        assert identify(visitor, **files).json()["code"] == code
        assert f"({code})" in identify(visitor, "/which-board/", **files).text
    settings.IDENTIFY_BYTES = 100
    assert identify(visitor, lock=b" " * 100_000).status_code == 413


EXAMPLES = sorted(path.name for folder in FOLDERS for path in folder.glob("*.tar.gz"))


def boards(response):
    return [entry["board"]["slug"] for entry in response["entries"]]


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_job_gets_its_board_or_the_file_that_would_settle_it(owner, visitor, name):
    uploaded, whole = owner.upload(name).json(), identify(visitor, file=archive_of(name)).json()
    if "entries" not in uploaded:
        assert whole.get("code") == (None if uploaded["code"] == "no-results" else uploaded["code"])
        return
    assert boards(whole) == boards(uploaded)
    assert [entry["status"] for entry in whole["entries"]] == [entry["status"] for entry in uploaded["entries"]]
    files = JobFiles.load(name).files
    for sent in (["lock"], ["lock", "config"]) if "lock.json" in files else ():
        response = identify(visitor, **{each: files[f"{each}.json"] for each in sent}).json()
        for entry, slug in zip(response["entries"], boards(uploaded), strict=True):
            said = " ".join(found["message"] for found in entry["findings"])
            assert entry["board"]["slug"] in ([slug] if entry["certain"] else [slug, None])
            assert entry["certain"] or "config.json" in said or "whole folder" in said


def test_a_lock_alone_cannot_tell_a_quick_run_or_a_resumed_one(owner, visitor):
    quick = run_of("x/a")
    checked_in(quick, owner.check_in(quick, task_set="quick").json())
    resumed = JobFiles.load("hbench-resumed")
    for files, code in [
        ({"lock": quick.lock}, "no-config"),
        ({"lock": resumed.lock}, "may-be-resumed"),
        ({"lock": resumed.lock, "config": resumed.config}, "may-be-resumed"),
    ]:
        response = identify(visitor, **files)
        assert (boards(response.json()), codes(response)) == ([None], [code])
        page = identify(visitor, "/which-board/", **files).text
        assert "do not settle its board" in page and "Task set" not in page


def test_both_files_may_come_in_one_field_under_any_name(visitor):
    job = JobFiles.load("contest-v2")
    files = [io.BytesIO(json.dumps(each).encode()) for each in (job.config, job.summary, job.lock)]
    response = visitor.post("/api/v1/identify", {"file": files}).json()
    assert response == identify(visitor, lock=job.lock, config=job.config).json()


def test_an_archive_that_unpacks_to_too_much_is_refused_with_what_to_send(visitor, settings):
    job = JobFiles.load()
    job.files["job.log"] = bytes(2**20)
    settings.IDENTIFY_BYTES = 100_000
    response = identify(visitor, file=job.tar())
    assert response.status_code == 413 and "only its lock.json and config.json" in response.json()["detail"]
