"""The queue, and decisions from a page that is out of date."""

import pytest

from boards.models import Decision, Report, Trial
from tests.audits import cheat
from tests.boards.moderation.test_decisions import REPORT, decide, on_trial, undo
from tests.forms import Form
from tests.jobs import run_of


def counted(visitor, maintainer):
    """The reports in the metric, in the queue and in the header."""
    metric = visitor.get("/metrics").text.split("\nhbench_open_reports ")[1].split()[0]
    queue = maintainer.browser.get("/moderation/queue/")
    return float(metric), len(queue.context["rows"]), "1 report</a>" in queue.text


def test_a_report_on_a_deleted_job_is_counted_nowhere(visitor, owner, maintainer, mailoutbox):
    job = owner.entry("full-mirror").job
    visitor.post(f"/report/?job={job.public_id}", REPORT)
    assert counted(visitor, maintainer) == (1, 1, True)
    assert f"/moderation/decide/?job={job.public_id}" in mailoutbox[0].body and REPORT["text"] not in mailoutbox[0].body
    owner.api.delete(f"/api/v1/jobs/{job.public_id}")
    assert counted(visitor, maintainer) == (0, 0, False)


def test_hiding_a_job_closes_the_reports_on_its_trials_until_it_is_undone(visitor, owner, maintainer):
    entry = owner.entry("full-mirror")
    visitor.post(f"/report/?{on_trial(entry)}", REPORT)
    decide(maintainer, f"job={entry.job.public_id}", "warn")
    assert Report.objects.open().count() == 1
    hide = decide(maintainer, f"job={entry.job.public_id}", "hide")
    assert Report.objects.get().decision == hide
    undo(maintainer, hide)
    assert Report.objects.open().count() == 1


def test_a_report_on_a_trial_that_is_gone_can_be_dismissed(owner, maintainer):
    job = owner.entry("full-mirror").job
    Report.objects.create(job_key=job.public_id, trial_key="replaced", **REPORT)
    assert decide(maintainer, f"job={job.public_id}", "dismiss") == Report.objects.get().decision


def test_an_entry_is_not_marked_as_read_after_a_revision(owner, maintainer):
    entry = owner.entry(job := run_of("x/a"))
    url = f"/moderation/decide/?entry={entry.pk}"
    assert f"{url}&amp;revision=1" in maintainer.browser.get(entry.get_absolute_url()).text
    opened_before = Form(maintainer.browser.get(url))
    owner.entry(job.set_rewards(lambda task: 0))
    for form in (opened_before, Form(maintainer.browser.get(f"{url}&revision=1"))):
        refused = form.send({"reason": "Read."})
        assert "from revision 1 to revision 2" in refused.text and not Decision.objects.exists()
    Form(refused).send()
    assert Decision.objects.get().action == "read"


def test_a_report_that_nobody_saw_is_not_dismissed(visitor, maintainer):
    visitor.post("/report/?board=shell-basics", REPORT)
    form = Form(maintainer.browser.get("/moderation/decide/?board=shell-basics"))
    visitor.post("/report/?board=shell-basics", REPORT | {"text": "And another thing."})
    refused = form.send({"action": "dismiss", "reason": "Fine."})
    assert "1 new report came in" in refused.text and "And another thing." in refused.text
    assert Report.objects.open().count() == 2


@pytest.mark.parametrize("button", ["void", "clear"])
def test_deciding_on_a_flagged_pass_closes_no_report(visitor, owner, maintainer, button):
    entry, trial = owner.entry(cheat()), Trial.objects.flagged().first()
    visitor.post(f"/report/?entry={entry.pk}&trial={trial.key}", REPORT)
    assert "2 flagged passes</a>" in maintainer.browser.get("/").text
    maintainer.browser.post(f"{trial.get_absolute_url()}decide/", {button: "", "seen": trial.signals_key})
    assert Decision.objects.get().action == button and counted(visitor, maintainer) == (1, 1, True)
    assert "1 flagged pass</a>" in maintainer.browser.get("/").text


def test_a_closed_report_can_always_be_read_by_maintainers(visitor, owner, maintainer):
    jobs = [owner.entry(run_of(f"x/{n}"), "?draft=true" * (n == 2)).job for n in range(3)]
    for number, job in enumerate(jobs):
        owner.browser.post(f"/report/?job={job.public_id}", REPORT | {"text": f"Report {number}."})
    url = decide(maintainer, f"job={jobs[0].public_id}", "dismiss").get_absolute_url()
    assert "Report 0." in maintainer.browser.get(url).text and "Report 0." not in owner.browser.get(url).text
    for job in jobs[:2]:
        owner.api.delete(f"/api/v1/jobs/{job.public_id}")
    closed = maintainer.browser.get("/moderation/queue/?closed").text
    assert [f"Report {number}." in closed for number in range(3)] == [True, True, False]
