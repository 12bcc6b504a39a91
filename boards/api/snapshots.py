"""Snapshots of boards: anyone with a token takes one, and anyone reads it."""

import json
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers as s
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from boards.access.lookups import find_board, origin_of
from boards.access.rate_limits import check_rate_limit
from boards.api.serializers import (
    AuditSerializer,
    BoardLinkSerializer,
    ErrorSerializer,
    OptionalText,
    PageUrl,
    PlainSerializer,
)
from boards.models import Action, Decision, Snapshot
from boards.snapshots.bibtex import bibtex
from boards.snapshots.reading import Place, Reading
from boards.snapshots.since import CODES
from boards.snapshots.taking import take_snapshot

NAMES = ("agent", "agent_version", "model", "variant", "display_name", "uploader")


class SnapshotLinkSerializer(PlainSerializer):
    id = s.CharField()
    url = PageUrl()


class TaskResultSerializer(PlainSerializer):
    task = s.CharField(allow_null=True, help_text="Null once its name has gone.")
    score = s.FloatField(help_text="Its mean reward.")
    n_passed = s.IntegerField()
    n_trials = s.IntegerField()


class SinceSerializer(PlainSerializer):
    code = s.ChoiceField(CODES)
    message = s.CharField(help_text="For people. Its wording may change.")


class PlaceSerializer(PlainSerializer):
    """Names are null once they have gone. It also has an entry's other figures, under the same names."""

    id = s.IntegerField(help_text="The entry's.")
    rank = s.IntegerField()
    ties_leader = s.BooleanField()
    name = OptionalText(help_text="Its agent, version and model, and what else tells it from its neighbours.")
    agent = OptionalText()
    agent_version = OptionalText()
    model = OptionalText()
    variant = OptionalText()
    display_name = OptionalText()
    uploader = OptionalText()
    url = s.URLField(allow_null=True, help_text="The entry today, while it is public.")
    since = SinceSerializer(many=True, help_text="What has become of it since.")
    score = s.FloatField()
    interval = s.ListField(child=s.FloatField(), allow_null=True, min_length=2, max_length=2)
    n_voided = s.IntegerField()
    has_warning = s.BooleanField(help_text="It had one then.")
    other_model = s.BooleanField(help_text="It had that finding.")
    audit = AuditSerializer(allow_null=True)
    dataset_digest = s.CharField()
    results = TaskResultSerializer(many=True, required=False)


class SnapshotSerializer(SnapshotLinkSerializer):
    taken_at = s.DateTimeField()
    board = BoardLinkSerializer(allow_null=True, help_text="The board today, while it is public.")
    dataset = OptionalText(help_text="Its name, or null once that has gone.")
    reviewed = s.BooleanField()
    digest = s.CharField()
    task_set = s.CharField()
    n_tasks = s.IntegerField()
    lead = s.CharField(help_text="For people: who led, and whether the lead was real.")
    has_warning = s.BooleanField(help_text="Its dataset has one today.")
    licence = OptionalText()
    bibtex = s.CharField()
    entries = PlaceSerializer(many=True)


class BoardSnapshots(APIView):
    permission_classes = [IsAuthenticated]

    @extend_schema(
        request=None,
        responses=dict.fromkeys((200, 201), SnapshotLinkSerializer)
        | dict.fromkeys((401, 404, 422, 429), ErrorSerializer),
    )
    def post(self, request: Request, slug: str) -> Response:
        """Take a snapshot of a board. An unchanged board gives the same one again, with 200."""
        board = find_board(request, slug)
        check_rate_limit(request, "snapshots")
        snapshot, is_new = take_snapshot(board)
        body = SnapshotLinkSerializer(snapshot, context={"origin": origin_of(request)}).data
        return Response(body, 201 if is_new else 200)


class SnapshotDetail(APIView):
    @extend_schema(
        parameters=[OpenApiParameter("results", bool, description="`false` leaves out the results by task.")],
        responses={200: SnapshotSerializer, 404: ErrorSerializer},
    )
    def get(self, request: Request, id: str) -> StreamingHttpResponse:
        """A snapshot, with all the entries that held a rank, best first."""
        reading, origin = Reading(get_object_or_404(Snapshot, pk=id)), origin_of(request)
        with_results = request.query_params.get("results") not in s.BooleanField.FALSE_VALUES
        pieces = _json(_head(reading, origin), reading, origin, with_results)
        return StreamingHttpResponse(pieces, content_type="application/json")


def _head(reading: Reading, origin: str) -> dict[str, Any]:
    snapshot = reading.snapshot
    return {
        **SnapshotLinkSerializer(snapshot, context={"origin": origin}).data,
        "taken_at": f"{snapshot.taken_at:%Y-%m-%dT%H:%M:%SZ}",
        "board": reading.board and BoardLinkSerializer(reading.board, context={"origin": origin}).data,
        "dataset": reading.label or None,
        "reviewed": snapshot.is_known,
        **{name: getattr(snapshot, name) for name in ("digest", "task_set", "n_tasks")},
        "lead": reading.lead,
        "has_warning": Decision.objects.in_force(Action.WARN).filter(dataset_key=snapshot.dataset_key).exists(),
        "licence": settings.DATA_LICENCE or None,
        "bibtex": bibtex(reading, origin),
    }


def _json(head: dict[str, Any], reading: Reading, origin: str, with_results: bool) -> Iterator[str]:
    """Streamed, since it may have millions of results."""
    yield f'{json.dumps(head)[:-1]}, "entries": ['
    for position, place in enumerate(reading):
        entry = _entry(place, origin)
        if with_results:
            entry["results"] = [
                {"task": task, "score": score, "n_passed": n_passed, "n_trials": n_trials}
                for task, score, n_passed, n_trials in reading.results(place)
            ]
        yield (",\n" if position else "\n") + json.dumps(entry)
    yield "\n]}\n"


def _entry(place: Place, origin: str) -> dict[str, Any]:
    since = place.since
    return {
        "id": place.frozen.entry_id,
        "rank": place.rank,
        "ties_leader": place.ties_leader,
        "name": place.entry.full_name or None,
        **{name: since.names.get(name) or None for name in NAMES},
        "url": since.public and origin + since.public.get_absolute_url(),
        "since": [note._asdict() for note in since.notes],
        **place.frozen.figures,
    }
