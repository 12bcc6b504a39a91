"""An address for every route of the URL configuration, on a site that `benchmarks.routes` has filled.

A route with a parameter that is unknown here is an error, so that no route goes unmeasured.
"""

import json
import re

from django.conf import settings
from django.test import Client
from django.urls import URLResolver, get_resolver

from hbench_site.client import wheel_name

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>|\(\?P<(\w+)>[^)]*\)|\(\[\^/\]\+\)")
# By the route's name. Each is measured in addition to the bare address.
QUERIES = {
    "board": ["sort=agent", "sort=cost_per_trial&model=example", "page=4", "sort=-flagged&audit=flagged"],
    "board-task": ["name=task-00007"],
    "board-tasks": ["q=7&page=3"],
    "dataset": ["flag=unsolved"],
    "dataset-task": ["name=task-00007"],
    "dataset-tasks": ["flag=unsolved", "metadata=difficulty:hard", "format=csv"],
    "compare": [
        "entry={entry}&entry={second}",
        "entry={entry}&entry={imitation}",
        "entry={entry}&entry={pooled}",
        "entry={entry}&entry={second}&board={slug}--half",
        "entry={entry}",
    ],
    "agent": ["name=scripted"],
    "model": ["name=example/7"],
    "entry": ["page=9", "passed=false"],
    "entry-search": ["q=needle"],
    "entry-trials": ["passed=false"],
    "side-by-side": ["trial={entry}/{trial}&trial={entry}/{trial}"],
    "report": ["entry={entry}"],
    "decide": ["entry={entry}", "board={slug}"],
}
# Django's catch-alls, which only redirect or answer 404.
SKIPPED = re.compile(r"admin/(\(\?P<url>|r/)|\^?api/v1\(")


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = URLResolver._join_route(prefix, str(each.pattern))
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [(route, each.name)]


def addresses(names):
    """By a label that is the same on every site. `names["slug"]` is one of `names["boards"]`."""
    found = {}
    for route, name in routes():
        for label, values in () if SKIPPED.match(route) else _variants(route, names):
            path = "/" + PARAMETER.sub(
                lambda match, v=values: str(v[match[1] or match[2] or "object_id"]), route
            ).strip("^$")
            for query in ("", *QUERIES.get(name, ())):
                found[f"/{route}{query and '?'}{query}{label}"] = path + (query and "?") + query.format(**names)
    return found


def _variants(route, names):
    values = {
        **dict.fromkeys(("uidb36", "key", "history_id", "edit_id", "proposal_id"), "1"),
        "kind": "csv",
        "name": "cost",
        "path": "result.json",
        "version": 1,
        "app_label": "catalog",
        "entry_id": names["entry"],
        "id": names["entry"],
        "key": names["trial"],
        **names,
    }
    if "jobs/" in route or "uploads/" in route:
        values["id"] = names["job_id" if "jobs/" in route else "upload_id"]
    if "snapshots/<" in route:
        values["id"] = names["snapshot_id"]
    if route.startswith("admin/"):
        values["id"] = values["object_id"] = names["rows"].get("/".join(route.split("/")[1:3]), 1)
    if route.startswith("client/"):
        values["name"] = wheel_name()
    if route.startswith(("teams/", "users/")):
        values["name"] = names["team"] if route == "teams/<str:name>/" else "benchmark"
    if route.startswith("docs/"):
        values |= {"name": "ranking"}
    elif "slug>" in route:
        boards = names["boards"].items()
        return [
            (f" ({size})", values | {"slug": slug})
            for size, slug in boards
            if "boards/" in route or not size.startswith(("unreviewed", "half"))
        ]
    elif "entries/<" in route and "<str:key>" not in route:
        kinds = ("pooled", "flagged", "partial", "partial beside many", "rerun")
        return [
            ("", values),
            *((f" ({kind})", values | dict.fromkeys(("id", "entry_id"), names[kind])) for kind in kinds),
        ]
    return [("", values)]


def names_on_the_site():
    from boards.models import Board, Decision, Draw, Entry
    from boards.snapshots.taking import take_snapshot
    from catalog.models import Dataset

    *_, short, long = Board.objects.filter(
        kind="full", slug__startswith="load-", n_ranked__gt=0, dataset__isnull=False
    ).order_by("n_tasks")
    entry, second = long.entries.order_by("pk")[:2]
    imitation = Entry.objects.get(board__dataset=None)
    empty = Dataset.objects.get(slug="empty")
    return {
        "boards": {
            "many tasks": long.slug,
            "many entries": short.slug,
            "half of many tasks": f"{long.slug}--half",
            "half of many entries": f"{short.slug}--half",
            "empty": empty.slug,
            "unreviewed": imitation.board.slug,
        },
        "slug": long.slug,
        "entry": entry.pk,
        "second": second.pk,
        "imitation": imitation.pk,
        "pooled": Entry.objects.exclude(pool="").get().pk,
        "partial": Entry.objects.get(board__slug=f"{long.slug}--half").pk,
        "partial beside many": Entry.objects.get(board__slug=f"{short.slug}--half").pk,
        "rerun": Entry.objects.filter(model="example/again").latest("started_at").pk,
        "flagged": Entry.objects.get(n_flagged__gt=0).pk,
        "job_id": entry.job.public_id,
        "upload_id": entry.job.uploads.get().pk,
        "trial": entry.trials.last().key,
        "decision_id": Decision.objects.get_or_create(
            action="warn", reason="An example.", job_key=imitation.job.public_id
        )[0].pk,
        "snapshot_id": take_snapshot(short)[0].pk,
        "job_name": Draw.objects.get().job_name,
        "token_key": "none",
        "team": "benchmarkers",
        "rows": {
            "boards/board": long.pk,
            "catalog/dataset": long.dataset_id,
            "catalog/release": long.dataset.releases.get().pk,
            "catalog/task": long.dataset.tasks.last().pk,
            "catalog/subset": long.dataset.subsets.get().pk,
        },
    }


def prepare():
    """Features the boards and makes a team and a draw. Returns the owner's cookies."""
    from boards.leaderboard.featured import feature
    from boards.models import Board
    from hbench_site.models import User
    from hbench_site.teams.members import create_team

    for board in Board.objects.filter(kind="full", dataset__slug__regex="^(load-|empty)").order_by("n_tasks"):
        feature(board)
    client = Client(headers={"Host": "localhost"})
    client.force_login(user := User.objects.get(username="benchmark"))
    create_team("benchmarkers", user)
    client.post("/datasets/empty/draw/", {"agent": "scripted"})
    return {settings.SESSION_COOKIE_NAME: client.cookies[settings.SESSION_COOKIE_NAME].value}


if __name__ == "__main__":
    import django

    django.setup()
    cookies = prepare()
    print(json.dumps([addresses(names_on_the_site()), cookies]))
