import gzip
import io
import tempfile
from random import Random

import pytest
from django.core.files import File
from django.core.files.storage import default_storage

from boards.access.owners import Sender
from boards.jobfiles.compression import zstd
from boards.jobfiles.pack import BLOCK
from boards.jobs import actions
from boards.jobs.quota import check_fit, stored_bytes
from boards.jobs.storage import stored_names
from boards.models import Board, CheckIn, Draw, Job, Upload
from boards.uploads.store import store_upload
from hbench_site.models import User
from tests.conftest import body
from tests.jobs import JobFiles, archive_of, checked_in, run_of

BOARD = "/boards/shell-basics/"
LISTS = [
    *("/", "/boards/", "/datasets/", "/datasets/shell-basics/", "/datasets/shell-basics/checklist/", "/moderation/"),
    *(BOARD + view for view in ("", "trade-offs/", "tasks/", "breakdown/", "feed.atom")),
    *(f"{BOARD}entries.{kind}" for kind in ("csv", "json", "md")),
    *("/datasets/shell-basics/task/?name=count-bytes", "/api/v1/datasets/shell-basics/tasks"),
    *("/boards/shell-basics--first-5/", "/api/v1/boards/shell-basics--first-5/covering"),
    *("/agent/?name=scripted", "/api/v1/boards", "/api/v1/boards/shell-basics/entries"),
]


def test_drafts_change_nothing_that_anyone_else_sees(owner, other, visitor):
    public = owner.entry(run_of("x/a", lambda task: task < "m"))
    paths = [*LISTS, f"/compare/?entry={public.pk}", f"/entries/{public.pk}/", f"/entries/{public.pk}/badge.svg"]
    before = [body(visitor.get(path)) for path in paths]
    for job in (run_of("x/a"), run_of("x/b"), "contest-v2", "selection-exclude", "full-baselines"):
        assert owner.upload(job, "?draft=true").json()["job"]["state"] == "draft"
    for path, page in zip(paths, before, strict=True):
        assert body(visitor.get(path)) == page, path


def test_a_draft_is_published_withdrawn_and_published_again(owner, visitor):
    entry = owner.entry("contest-v2", "?draft=true")
    url = entry.job.get_absolute_url()
    assert "private draft" in owner.browser.get(url).text
    assert owner.browser.get(entry.board.get_absolute_url()).status_code == 200
    for action, standing in [
        ("withdraw", "draft"),
        ("publish", "rank 1 of 1"),
        ("withdraw", "withdrawn"),
        ("publish", "rank 1 of 1"),
    ]:
        owner.browser.post(f"{url}{action}/")
        entry.refresh_from_db()
        assert entry.standing_label == standing
        for path in (url, entry.board.get_absolute_url()):
            assert visitor.get(path).status_code == (200 if entry.rank else 404)


def test_a_draft_is_dated_when_it_is_published(owner):
    draft, public = owner.entry(run_of("x/a"), "?draft=true").job, owner.entry(run_of("x/b")).job
    owner.change(draft, state="public")
    draft.refresh_from_db()
    assert draft.uploaded_at > public.uploaded_at


@pytest.mark.parametrize("path", ["/upload/", "/api/v1/uploads"])
def test_the_checkbox_makes_a_draft(owner, path):
    owner.browser.post(path, {"file": io.BytesIO(archive_of("full-mirror")), "draft": "true"})
    assert Job.objects.get().state == "draft"


def test_an_unclear_draft_flag_publishes_nothing(owner):
    assert owner.upload("full-mirror", "?draft=ture").status_code == 400
    assert not Job.objects.exists()


def test_uploading_again_never_changes_who_sees_a_job(owner):
    draft, public = run_of("x/a"), run_of("x/b")
    owner.upload(draft, "?draft=true"), owner.upload(public)
    assert owner.upload(draft).json()["job"]["state"] == "draft"
    assert owner.upload(draft.set_rewards(lambda task: 0)).json()["job"]["state"] == "draft"
    refused = owner.upload(public.set_rewards(lambda task: 0), "?draft=true")
    assert (refused.status_code, refused.json()["code"]) == (409, "already-public")


def test_a_description_is_shown_as_text_without_keys_and_outlasts_a_revision(owner, visitor):
    entry = owner.entry(job := run_of("x/a"))
    key = "sk-ant-" + "a1B2" * 8
    form = {"display_name": "<b>Mine</b>", "link": "https://example.org/a?b", "note": f"I ran it with {key}"}
    assert "Mine" not in visitor.get(BOARD).text
    owner.browser.post(f"{entry.job.get_absolute_url()}edit/", form)
    assert "&lt;b&gt;Mine" in visitor.get(BOARD).text
    owner.upload(job.set_rewards(lambda task: 1 if task < "t" else None))
    page = visitor.get(entry.job.get_absolute_url()).text
    assert 'href="https://example.org/a?b" rel="nofollow ugc' in page and "I ran it with [REDACTED]" in page
    assert "&lt;b&gt;Mine" in visitor.get(BOARD).text


@pytest.mark.parametrize(
    "change",
    [
        {"link": "javascript:alert(1)"},
        {"state": "draft"},
        {"state": "\ud800"},
        {"display_name": "x" * 81},
        {"note": "\0"},
    ],
)
def test_a_bad_change_is_refused(owner, change):
    response = owner.change(owner.entry("full-mirror").job, **change)
    assert response.status_code == 400 and next(iter(change)) in response.json()["detail"]


def files_of(job):
    return [job.pack, *(upload.archive_name for upload in job.uploads.all())]


def test_deleting_a_job_removes_its_files_and_its_empty_board(owner, django_capture_on_commit_callbacks):
    owner.upload(job := JobFiles.load("contest-v2"))
    entry = owner.entry(job.set_rewards(lambda task: 0))
    names = files_of(entry.job)
    assert list(map(default_storage.exists, names)) == [True] * 3
    with django_capture_on_commit_callbacks(execute=True):
        assert owner.api.delete(f"/api/v1/jobs/{entry.job.public_id}").status_code == 204
    assert not any(map(default_storage.exists, names))
    assert not Board.objects.filter(dataset=None).exists() and not Upload.objects.exists()
    assert owner.upload(job).status_code == 201


def test_deleting_an_account_leaves_nothing_of_it(owner, other, django_capture_on_commit_callbacks):
    second, job = other.entry(run_of("x/b", lambda task: False)), run_of("x/a")
    names = files_of(owner.entry(checked_in(job, owner.check_in(job).json())).job)
    owner.upload("not-a-job"), owner.check_in(run_of("x/c"), task_set="quick")
    assert "not your account" in owner.browser.post("/bench/delete/", {"name": "other"}).text
    with django_capture_on_commit_callbacks(execute=True):
        owner.browser.post("/bench/delete/", {"name": "owner"})
    second.refresh_from_db()
    assert (second.rank, User.objects.get(), Upload.objects.count(), CheckIn.objects.count()) == (1, other.user, 1, 0)
    assert not any(map(default_storage.exists, names))
    assert not Draw.objects.exists()
    assert owner.upload(job).status_code == 401


def test_the_quota_counts_what_is_kept(owner, other, settings):
    owner.upload("not-a-job")
    first = owner.entry(run_of("x/a"))
    stored = sum(map(default_storage.size, (first.job.pack, first.job.uploads.get().archive_name)))
    assert owner.browser.get("/bench/").context["stored"] == stored
    settings.QUOTA_BYTES = stored * 5 // 4
    refused = owner.upload(run_of("x/b"))
    assert (refused.status_code, refused.json()["code"]) == (413, "quota-exceeded")
    bench = owner.browser.get("/bench/").text
    assert "(quota-exceeded)" in bench and "(no-job)" in bench
    assert other.upload(run_of("x/b")).status_code == 201
    owner.browser.post(f"{first.job.get_absolute_url()}delete/")
    assert owner.upload(run_of("x/b")).status_code == 201


def test_a_pack_is_written_only_up_to_the_quota(owner, settings, manage, monkeypatch, tmp_path):
    job, sizes = run_of("x/a"), []
    job.files["artifact"] = Random(1).randbytes(2**16) * 500
    archive = zstd.compress(gzip.decompress(job.tar()))
    settings.QUOTA_BYTES, before = 10 * len(archive), stored_names()
    monkeypatch.setattr("boards.jobs.quota.check_fit", lambda *given: sizes.append(given[2]) or check_fit(*given))
    assert owner.upload(archive).json()["code"] == "quota-exceeded"
    assert max(sizes) < settings.QUOTA_BYTES + BLOCK and stored_names() == before
    (tmp_path / "job.tar.zst").write_bytes(archive)
    assert "accepted" in manage("ingest", "--user", "owner", tmp_path / "job.tar.zst")


def test_a_pack_that_replaces_another_needs_no_room_of_its_own(owner, settings):
    job = run_of("x/a")
    job.files["artifact"] = Random(1).randbytes(10**6)
    owner.entry(job)
    settings.QUOTA_BYTES = 35 * 10**5
    assert owner.upload(job, "?pool=p").status_code == 200
    assert owner.upload(job.renew()).json()["code"] == "quota-exceeded"


@pytest.mark.parametrize(("scope", "how"), [("uploads", "upload"), ("check-ins", "check_in")])
def test_rate_limits_are_per_account(owner, other, settings, scope, how):
    settings.HOURLY_LIMITS = settings.HOURLY_LIMITS | {scope: 1}
    responses = [getattr(account, how)(run_of("x/a")) for account in (owner, other, owner)]
    assert [response.status_code for response in responses] == [201, 201, 429]
    assert 0 < int(responses[2]["Retry-After"]) <= 3600 and f"1 {scope} an hour" in responses[2].json()["detail"]


def failed_upload(account, job):
    with tempfile.TemporaryFile() as file:
        file.write(job.tar())
        upload = store_upload(sender=Sender(account.user, account.user), archive=File(file, "job.tar.gz"))
    Upload.objects.filter(pk=upload.pk).update(state="failed", code="failed")
    return upload


@pytest.mark.parametrize("deleted", [False, True])
def test_an_upload_that_is_read_late_undoes_nothing(manage, owner, deleted):
    failed_upload(owner, JobFiles.load().remove_trial(0))
    entry = owner.entry("full-mirror")
    if deleted:
        owner.api.delete(f"/api/v1/jobs/{entry.job.public_id}")
    assert "(superseded)" in manage("rebuild", "--failed")
    assert list(Job.objects.values_list("entries__status", flat=True)) == ["ranked"] * (not deleted)


def test_a_failed_upload_takes_space_until_its_owner_discards_it(owner, other):
    url = f"{failed_upload(owner, run_of('x/a')).get_absolute_url()}discard/"
    other.browser.post(url)
    assert stored_bytes(owner.user.pk) > 0 and url in owner.browser.get("/bench/").text
    owner.browser.post(url)
    assert stored_bytes(owner.user.pk) == 0


def test_a_job_that_is_deleted_while_it_is_changed_is_not_found(owner, monkeypatch):
    job, set_state = owner.entry("full-mirror").job, actions.set_state

    def delete_first(found, state):
        actions.delete_jobs(Job.objects.all())
        set_state(found, state)

    monkeypatch.setattr(actions, "set_state", delete_first)
    response = owner.change(job, state="withdrawn")
    assert (response.status_code, response.json()["code"]) == (404, "not-found")
    assert owner.browser.post(f"/jobs/{job.public_id}/withdraw/").status_code == 404


def test_a_job_whose_pack_is_missing_can_be_withdrawn(owner):
    entry = owner.entry("full-mirror")
    default_storage.delete(entry.job.pack)
    assert owner.change(entry.job, state="withdrawn", note="Lost.").json()["job"]["state"] == "withdrawn"
    assert owner.browser.post(f"/jobs/{entry.job.public_id}/publish/", follow=True).status_code == 200
    for url in (entry.trials.first().get_absolute_url(), f"/jobs/{entry.job.public_id}/files/"):
        assert owner.browser.get(url).status_code == 404
