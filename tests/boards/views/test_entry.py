from boards.templatetags.formatting import with_code
from tests.conftest import body
from tests.jobs import TASKS, run_of
from tests.pools import part


def page(reader, entry):
    return body(reader.get(entry.get_absolute_url()))


def test_an_unranking_reason_comes_before_the_score(owner, visitor):
    entry = owner.entry("full-long-timeout")
    for reader, heading in ((visitor, "Why it has no rank"), (owner.browser, "What to repair for a rank")):
        shown = page(reader, entry)
        assert shown.index(heading) < shown.index("limits-changed") < shown.index("<dt>Score")


def test_what_says_nothing_is_left_out(owner, visitor):
    once, repeated = page(visitor, owner.entry(run_of("x/a"))), page(visitor, owner.entry("full-large"))
    assert "pass@" not in once and "own mean" not in once and "ungraded" not in once
    assert "pass@4" in repeated


def test_advice_is_open_for_the_uploader_and_its_commands_are_code(owner, visitor):
    entry = owner.entry(part(1, errors={TASKS[0]: "RuntimeError"}))
    folds = [page(reader, entry).count('class="fold" open') for reader in (visitor, owner.browser)]
    assert folds == [0, 1] and "<code>harbor jobs resume -p jobs/JOB -f RuntimeError</code>" in page(visitor, entry)


def test_code_stays_text():
    assert with_code("<i> `<b>` and a lone `") == "&lt;i&gt; <code>&lt;b&gt;</code> and a lone `"
