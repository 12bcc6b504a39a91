"""An entry's names and tags in any list. As templates, they would take much of a page's time."""

import re
from html import escape
from typing import TYPE_CHECKING

from django import template
from django.utils.safestring import SafeString

from boards.analysis.full_runs import full_runs_beside
from boards.formatting import (
    model_parts,
    n_jobs,
)
from boards.leaderboard.rows import path_to
from boards.models import Entry
from boards.pools.remaining import remaining_for
from wording import cut

if TYPE_CHECKING:
    from hbench_site.models import User

register = template.Library()
register.filter(full_runs_beside)
register.filter(remaining_for)
LONGEST_VERSION = 24
LONGEST_WORD = 28


@register.filter
def who(entry: Entry, with_evidence: bool = True) -> SafeString:
    return names(entry, entry.get_absolute_url(), tags(entry) if with_evidence else _name_tags(entry))


@register.filter
def names(entry: Entry, url: str, after: str = "") -> SafeString:
    """Its model, and under that its agent and what else tells it from its neighbours."""
    version = (
        entry.agent_version and f' <span class="version">{escape(cut(entry.agent_version, LONGEST_VERSION))}</span>'
    )
    agent = word(entry.agent) + version
    first, second = (_model(entry), f'<span class="runner">{agent}</span>') if entry.model else (agent, "")
    name = entry.display_name and f" <q>{escape(entry.display_name)}</q>"
    tag, link = ("a", f' href="{url}"') if url else ("span", "")
    return SafeString(
        f'<{tag} class="name"{link} title="{escape(entry.full_name)}">{first}</{tag}>\n'
        f'<span class="by">{second}{_variant(entry)}{name}{after}</span>'
    )


@register.filter
def owner_link(owner: "User") -> SafeString:
    """The mark comes first, since a board cuts a long name."""
    url, name = path_to("team" if owner.is_team else "user", owner.username), escape(owner.username)
    if not owner.website:
        return SafeString(f'<a class="owner" href="{url}">{name}</a>')
    title = f"Verified as {escape(owner.website)}"
    return SafeString(f'<a class="owner verified" href="{url}" title="{title}">✓&nbsp;{name}</a>')


@register.filter
def heading(entry: Entry) -> SafeString:
    model = entry.full_model and f" · {word(entry.full_model)}"
    version = entry.agent_version and f' <span class="version">{escape(entry.agent_version)}</span>'
    return SafeString(word(entry.agent) + version + model + _variant(entry))


def _model(entry: Entry) -> str:
    route, name, served = model_parts(entry)
    return (
        (route and f'<span class="route">{escape(route)}</span>')
        + word(name)
        + (served and f'<span class="version">{escape(served)}</span>')
    )


def _variant(entry: Entry) -> str:
    settings = " ".join(map(word, re.split("(?<=,) ", entry.variant)))
    return entry.variant and f' <span class="variant">{settings}</span>'


@register.filter
def word(name: str) -> SafeString:
    """It moves to the next line whole. One that is wider than a phone's line breaks at a sign, if it has any."""
    if len(name) <= LONGEST_WORD:
        return SafeString(f'<span class="word">{escape(name)}</span>')
    is_unbroken = max(map(len, re.split("[/= -]", name))) > LONGEST_WORD
    parts = escape(name).replace("/", "/<wbr>").replace("=", "=<wbr>")
    return SafeString(f'<span class="word{" long" * is_unbroken}">{parts}</span>')


@register.filter
def tags(entry: Entry) -> SafeString:
    """The tags beside an entry's name in any list."""
    return SafeString(_name_tags(entry) + evidence_of(entry, "tag"))


def _name_tags(entry: Entry) -> str:
    possible = (
        ("", entry.latest_job.is_example and "example"),
        ("", entry.pool and n_jobs(entry)),
        (" bad", entry.has_warning and "warning"),
        (" warn", entry.has_other_model and "other model"),
    )
    return "".join([f' <span class="tag{style}">{words}</span>' for style, words in possible if words])


def evidence_of(entry: Entry, look: str) -> str:
    """templates/boards/legend.html explains these."""
    n_missing, is_baseline = entry.n_missing_evidence, entry.status == "baseline"
    missing = "no trajectories" if entry.n_unseen == entry.n_passed > 0 else f"{n_missing:,} without evidence"
    possible = (
        (" warn", entry.n_voided and f"{entry.n_voided:,} voided"),
        (" good", entry.is_witnessed and "witnessed"),
        ("", entry.n_unpublished_runs and f"{entry.n_unpublished_runs:,} unpublished"),
        # A check-in announces a job, and not which jobs will be pooled.
        (" good", entry.latest_job.registered_at and not (entry.pool or entry.is_witnessed) and "registered"),
        (" good", entry.is_read and "read by a maintainer"),
        ("", n_missing and not is_baseline and missing),
        ("", entry.n_flagged is None and not is_baseline and "not audited"),
    )
    shown = "".join([f' <span class="{look}{style}">{words}</span>' for style, words in possible if words])
    if not entry.n_flagged:
        return shown
    return f' <a class="{look} warn" href="{entry.get_absolute_url()}signals/">{entry.n_flagged:,} flagged</a>{shown}'
