"""The API's JSON. Outside programs rely on it: add fields, never rename or remove one."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema_field
from rest_framework import serializers as s

from boards.access.contact import with_contact
from boards.analysis.full_runs import full_runs_beside
from boards.findings.base import Finding
from boards.findings.codes import message_of
from boards.leaderboard.rows import path_to
from boards.models import Entry, Trial
from catalog.files import release_hashes
from catalog.models import Dataset, Release

VERDICTS = ("a-ahead", "b-ahead", "unclear")
STANDINGS = ("ranked", "history", "baseline", "unranked", "pooled")
# Fields of `Entry` that the JSON, the CSV and the schema give as the model has them. Add a new figure at the end.
FIGURES = (
    *("score", "fixed_score", "drawn_score", "attempts", "n_ungraded", "n_errors", "mean_steps", "cost_usd"),
    *("n_costed", "n_estimated", "n_jobs", "n_runs", "cost_per_trial", "cost_is_estimated", "n_in_cost"),
    *("n_mispriced", "n_never_reached_model", "n_missing_evidence", "mean_seconds"),
)

TEAM = OpenApiParameter("team", description="The name of a team of yours, in place of your own account.")


class PlainSerializer(s.Serializer[Any]):
    """A serializer with no model, which never saves."""


@extend_schema_field({"type": "string", "format": "uri"})
class PageUrl(s.Field[Any, Any, str, Any]):
    def __init__(self, route: str = "", source: str = "*") -> None:
        super().__init__(source=source, read_only=True)
        self.path = (lambda key: path_to(route, key)) if route else (lambda found: found.get_absolute_url())

    def to_representation(self, value: Any) -> str:
        return f"{self.context['origin']}{self.path(value)}"


class OptionalText(s.CharField):
    """Text that is null where there is none."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: str) -> Any:
        return value or None


@cache
def writer(shape: type[PlainSerializer]) -> Callable[[Any, str], dict[str, Any]]:
    """A function of an object and the origin that gives what `shape(object).data` does, several times as fast."""
    fields = shape().fields.items()
    steps = [(name, attrgetter(str(it.source)) if it.source_attrs else None, _converter(it)) for name, it in fields]
    return lambda found, origin: {
        name: value if (value := read(found) if read else found) is None or not convert else convert(value, origin)
        for name, read, convert in steps
    }


def _converter(field: Any) -> Callable[[Any, str], Any] | None:
    if type(field) in (s.CharField, s.IntegerField, s.FloatField, s.BooleanField, PricesSerializer, AuditSerializer):
        return None
    if isinstance(field, PageUrl):
        return lambda value, origin: origin + field.path(value)
    if isinstance(field, s.DateTimeField):
        return lambda value, _: value.isoformat().replace("+00:00", "Z")
    if isinstance(field, PlainSerializer):
        return writer(type(field))
    return lambda value, _: field.to_representation(value)


class ErrorSerializer(PlainSerializer):
    code = s.CharField()
    detail = s.CharField()


class PendingSerializer(PlainSerializer):
    state = s.CharField()
    status_url = s.URLField()
    page_url = s.URLField()
    detail = s.CharField()


class FindingSerializer(PlainSerializer):
    code = s.CharField()
    message = s.SerializerMethodField(help_text="For people. Its wording may change.")
    facts = s.DictField(
        default=dict, help_text="For programs. Each code has its own keys; see /docs/ranking/#findings."
    )
    kept = s.BooleanField(default=False, help_text="It was found in an earlier revision with the same results.")

    def get_message(self, found: Finding) -> str:
        return with_contact(message_of(found))


class BoardLinkSerializer(PlainSerializer):
    slug = s.CharField()
    url = PageUrl("board", "slug")


class TaskSetSerializer(PlainSerializer):
    kind = s.CharField()
    label = s.CharField(source="task_set")  # type: ignore[assignment]
    n_tasks = s.IntegerField()


class RulesSerializer(PlainSerializer):
    min_attempts = s.IntegerField()
    trajectories_required = s.BooleanField()
    max_timeout_multiplier = s.FloatField()


class BoardDatasetSerializer(PlainSerializer):
    label = s.CharField()  # type: ignore[assignment]
    known = s.BooleanField(source="is_known")
    slug = s.CharField(source="dataset.slug", allow_null=True)
    digest = OptionalText(help_text="Of an unreviewed dataset.")


class BoardSerializer(BoardLinkSerializer):
    dataset = BoardDatasetSerializer(source="*")
    task_set = TaskSetSerializer(source="*")
    featured = s.BooleanField(source="is_featured")
    n_entries = s.IntegerField()
    n_ranked = s.IntegerField()
    has_warning = s.BooleanField(help_text="A maintainer has put one on its dataset.")
    rules = RulesSerializer()


class BoardDetailSerializer(BoardSerializer):
    task_names = s.ListField(source="tasks.names", child=s.CharField(), help_text="Of a quick board, the fixed ones.")


class JobSerializer(PlainSerializer):
    id = s.CharField(source="public_id")
    name = s.CharField()
    url = PageUrl("job", "public_id")
    uploader = s.CharField(source="owner.username", help_text="Its owner: an account or a team.")
    team = s.SerializerMethodField(help_text="The same name, if that is a team.")
    verified_website = OptionalText(source="owner.website", help_text="The team's, if a maintainer has verified it.")
    uploaded_at = s.DateTimeField()
    runner = s.CharField()
    runner_version = OptionalText()
    results_epoch = OptionalText(help_text="hbench changes it when its results stop being comparable.")
    example = s.BooleanField(source="is_example")
    state = s.CharField(help_text="`public`, `draft` or `withdrawn`.")
    registered_at = s.DateTimeField(allow_null=True, help_text="When it checked in, if it did so before it ran.")
    display_name = OptionalText()
    link = OptionalText()
    note = OptionalText()
    pool = OptionalText(help_text="The name of its owner's pool that it is in.")

    def get_team(self, job: Any) -> str | None:
        return job.owner.username if job.owner.is_team else None


class EntryDatasetSerializer(PlainSerializer):
    label = s.CharField(source="board.label")  # type: ignore[assignment]
    known = s.BooleanField(source="board.is_known")
    name = s.CharField(source="dataset_name")
    version = OptionalText(source="shown_dataset_version")
    digest = s.CharField(source="dataset_digest")


class PlannedEntrySerializer(PlainSerializer):
    board = BoardLinkSerializer()
    dataset = EntryDatasetSerializer(source="*")
    task_set = TaskSetSerializer(source="board")
    agent = s.CharField()
    model = OptionalText()
    status = s.ChoiceField(Entry.Status.choices)
    findings = FindingSerializer(many=True)
    n_trials = s.IntegerField()


class PricesSerializer(PlainSerializer):
    model = s.CharField(help_text="The model that the entry's was taken to be.")
    date = s.DateField(help_text="The day on which these prices held.")
    source = s.CharField()  # type: ignore[assignment]
    input = s.FloatField(help_text="Dollars for a million tokens, as are the next two.")
    cached = s.FloatField()
    output = s.FloatField()


class AuditSerializer(PlainSerializer):
    n_passes = s.IntegerField()
    n_passes_with_trajectory = s.IntegerField(help_text="Nothing is known of the others.")
    n_passes_flagged = s.IntegerField(
        help_text="Rewards above 0 that may be unearned, and that no maintainer has cleared."
    )
    score_without_flagged = s.FloatField(allow_null=True, help_text="The score if those were 0.")


class EntrySerializer(PlannedEntrySerializer):
    id = s.IntegerField()
    url = PageUrl("entry", "id")
    agent_version = OptionalText()
    variant = OptionalText(help_text="The settings that tell it from others of its agent and model, for people.")
    model_key = OptionalText(help_text="The one name of all its model's spellings.")
    model_served_by = OptionalText()
    model_quantization = OptionalText()
    results_epoch = OptionalText(source="latest_job.results_epoch", help_text="That of its job.")
    started_at = s.DateTimeField(help_text="The start of its earliest counted trial, and never later than its upload.")
    display_name = OptionalText()
    has_warning = s.BooleanField(help_text="A maintainer has put a warning on its page.")
    is_read = s.BooleanField(help_text="A maintainer has read its current revision.")
    n_voided = s.IntegerField(help_text="The trials that a maintainer has scored 0.")
    unvoided_score = s.FloatField(allow_null=True, help_text="Its score before any were. Null while none is.")
    n_passed = s.IntegerField()
    interval = s.ListField(child=s.FloatField(), allow_null=True, min_length=2, max_length=2)
    reported_score = s.FloatField(allow_null=True)
    pass_at_k = s.DictField(child=s.FloatField())
    reward_means = s.DictField(child=s.FloatField())
    estimated_cost_usd = s.FloatField(
        allow_null=True, help_text="Its tokens at list prices. Null for an unknown model."
    )
    prices = PricesSerializer(allow_null=True)
    standing = s.ChoiceField(STANDINGS, allow_null=True, help_text="Null while it is not public.")
    witnessed = s.BooleanField(source="is_witnessed", help_text="The site saw each counted trial start and end.")
    n_unpublished_runs = s.IntegerField(
        allow_null=True, help_text="Its account's other runs like it with the plugin. Null unless it is witnessed."
    )
    audit = AuditSerializer(allow_null=True, help_text="Null until the audit has run.")
    n_partial_trajectories = s.IntegerField(help_text="Of `n_passes_with_trajectory`, those with only a part of it.")
    pool = OptionalText(help_text="The pool's name, if this is a pooled entry.")
    n_set_aside = s.IntegerField(help_text="The trials of a pooled entry's jobs that it does not count.")
    rank = s.IntegerField(allow_null=True, help_text="Null for baselines, unranked entries and earlier runs.")
    ties_leader = s.BooleanField(help_text="The paired test cannot tell it from the board's leader.")
    job = JobSerializer(source="latest_job", help_text="Of a pooled entry, its latest.")

    def get_fields(self) -> dict[str, Any]:
        stored: list[Any] = [Entry._meta.get_field(name) for name in FIGURES]
        kinds = s.ModelSerializer.serializer_field_mapping
        figures = {it.name: kinds[type(it)](allow_null=it.null, help_text=it.help_text) for it in stored}
        return super().get_fields() | figures


class CoveringSerializer(PlainSerializer):
    id = s.IntegerField()
    url = PageUrl("entry", "id")
    agent = s.CharField()
    agent_version = OptionalText()
    model = OptionalText()
    variant = OptionalText()
    display_name = OptionalText()
    n_flagged = s.IntegerField(allow_null=True, help_text="Flagged passes in the whole run, as is the next.")
    n_voided = s.IntegerField()
    has_warning = s.BooleanField()
    score = s.FloatField(help_text="On these tasks alone.")
    interval = s.ListField(child=s.FloatField(), allow_null=True, min_length=2, max_length=2)


class NeighbourSerializer(PlainSerializer):
    entry = CoveringSerializer()
    difference = s.FloatField(source="difference.mean", help_text="The partial run's score, a, less this one's, b.")
    verdict = s.ChoiceField(VERDICTS, help_text="Which is better on tasks like these.")


class FullRunsSerializer(PlainSerializer):
    summary = s.CharField(help_text="For people, as is the next.")
    caveat = s.CharField()
    n_runs = s.IntegerField(help_text="The entries that hold a rank on the full board.")
    lowest = s.FloatField(allow_null=True, help_text="Of their scores on this entry's tasks.")
    highest = s.FloatField(allow_null=True)
    nearest = NeighbourSerializer(many=True)


class JobEntrySerializer(EntrySerializer):
    full_runs = s.SerializerMethodField(help_text="Null unless it ran only some of a known dataset's tasks.")

    @extend_schema_field(FullRunsSerializer(allow_null=True))
    def get_full_runs(self, entry: Entry) -> Any:
        return (beside := full_runs_beside(entry)) and FullRunsSerializer(beside, context=self.context).data


class PooledEntrySerializer(JobEntrySerializer):
    jobs = JobSerializer(many=True, help_text="Those that its trials come from, oldest first.")


class EntryDetailSerializer(PooledEntrySerializer):
    settings = s.DictField(source="detail.settings", child=s.ListField(child=s.CharField()))


class JobResponseSerializer(PlainSerializer):
    job = JobSerializer()
    duplicate = s.BooleanField()
    joined_pool = s.BooleanField(help_text="It is a duplicate, and this upload has put the job in its pool.")
    entries = JobEntrySerializer(many=True)
    pooled = PooledEntrySerializer(many=True, help_text="The pooled entries that this job is part of.")


class TestCountsSerializer(PlainSerializer):
    passed = s.IntegerField()
    failed = s.IntegerField()


class SignalSerializer(PlainSerializer):
    code = s.CharField()
    step = s.IntegerField(help_text="As the trial's page numbers it.")
    excerpt = s.CharField()
    file = s.CharField(help_text="The trajectory file that holds the step.")
    removed = s.BooleanField(required=False, help_text="Only an earlier upload had it, so it has no step or text.")
    excuse = s.CharField(required=False, help_text="Why it does not flag: `found-nothing` or `no-instruction`.")


class TrialSerializer(PlainSerializer):
    url = PageUrl()
    name = OptionalText(help_text="Null for a planned trial that never started.")
    task = s.CharField(source="as_task")
    graded = s.BooleanField()
    reward = s.FloatField(allow_null=True)
    is_voided = s.BooleanField(help_text="A maintainer has scored it 0.")
    voided_reward = s.FloatField(allow_null=True, help_text="The reward that it had before.")
    rewards = s.DictField(child=s.FloatField(), allow_null=True)
    error = OptionalText()
    error_message = OptionalText(help_text="Of a long one, its start and end.")
    failure = OptionalText(source="failure_title", help_text="The title of its group, unless it passed.")
    outside_cause = OptionalText(help_text="`provider` if the model's refused, or `tests` if they never started.")
    never_reached_model = s.BooleanField()
    n_steps = s.IntegerField(allow_null=True)
    has_partial_trajectory = s.BooleanField(help_text="It has a trajectory, of which a file is missing or unreadable.")
    cost_usd = s.FloatField(allow_null=True)
    estimated_cost_usd = s.FloatField(allow_null=True)
    tests = TestCountsSerializer(allow_null=True, help_text="From the verifier's ctrf.json.")
    n_tests = s.IntegerField(allow_null=True, help_text="Those, and the tests of status `other`.")
    input_tokens = s.IntegerField(allow_null=True)
    cache_tokens = s.IntegerField(allow_null=True)
    output_tokens = s.IntegerField(allow_null=True)
    seconds = s.FloatField(allow_null=True)
    job = s.CharField(source="job.public_id", help_text="The id of the job that ran it.")
    signals = s.SerializerMethodField()
    is_flagged = s.BooleanField(help_text="Its reward may be unearned.")
    missing_evidence = OptionalText(help_text="Why the audit cannot vouch for its reward.")
    is_cleared = s.BooleanField(help_text="A maintainer has found its signals harmless.")
    is_set_aside = s.BooleanField(help_text="Its job's pooled entry does not count it.")

    @extend_schema_field(SignalSerializer(many=True))
    def get_signals(self, trial: Trial) -> Any:
        return SignalSerializer(trial.signals, many=True).data if trial.signals else []


class ReleaseSerializer(PlainSerializer):
    name = s.CharField()
    version = s.CharField()
    registry = OptionalText(source="address.url")
    git_commit_id = OptionalText()
    provenance = s.CharField()
    confirmed_at = s.DateTimeField(allow_null=True)
    n_digests = s.IntegerField(source="n_hashes")


class ReleaseDetailSerializer(ReleaseSerializer):
    tasks = s.SerializerMethodField(help_text="Each task's digest and checksums, by name.")

    def get_tasks(self, release: Release) -> dict[str, dict[str, Any]]:
        return release_hashes(release)


class ChecklistScoresSerializer(PlainSerializer):
    task = s.FloatField(allow_null=True)
    outcome = s.FloatField(allow_null=True)
    reporting = s.FloatField(allow_null=True)
    overall = s.FloatField(allow_null=True)
    unfinished = s.DictField(
        child=s.ListField(child=s.IntegerField()),
        help_text="For each part whose score covers only some of its items: how many are assessed, and of how many.",
    )


class AssessmentSerializer(PlainSerializer):
    status = s.CharField(source="public_status", help_text="`draft` until a maintainer confirms it, then `confirmed`.")
    author = s.CharField(source="author.username", allow_null=True)
    labelled_by = OptionalText()
    date = s.DateField()
    scores = ChecklistScoresSerializer()
    outcome_groups = s.ListField(child=s.CharField())
    answers = s.DictField(child=s.DictField(child=s.CharField()), help_text="By item: answer, reason and source.")


class DatasetSerializer(PlainSerializer):
    slug = s.CharField()
    url = PageUrl()
    title = s.CharField()
    description = s.CharField()
    licence = OptionalText(help_text="Of its tasks.")
    homepage = OptionalText()
    leaderboard = OptionalText(help_text="The address of the benchmark's own.")
    n_tasks = s.IntegerField()
    releases = ReleaseSerializer(many=True)
    subsets = s.SerializerMethodField()
    quick_fixed = s.ListField(child=s.CharField())
    known_issues = OptionalText()
    curator = s.CharField(source="curator.username", allow_null=True, help_text="The account or team that keeps it.")
    follows = s.CharField(source="follows.slug", allow_null=True, help_text="The slug of its previous version.")
    reward_range = s.ListField(child=s.FloatField(), allow_null=True, help_text="Null where it is unbounded.")
    rules = RulesSerializer()
    assessment = AssessmentSerializer(allow_null=True)

    def get_subsets(self, dataset: Dataset) -> dict[str, list[str]]:
        return {subset.name: subset.task_names for subset in dataset.subsets.all()}


class DatasetDetailSerializer(DatasetSerializer):
    releases = ReleaseDetailSerializer(many=True)
    changes = s.DictField(
        child=s.ListField(child=s.CharField()),
        allow_null=True,
        help_text="Against that version: the `changed`, `added`, `removed`, `identical` and `unknown` tasks.",
    )
