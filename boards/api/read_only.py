"""The read API."""

from typing import Any

from django.core.cache import caches
from django.db.models import F, QuerySet, Value
from django.shortcuts import get_object_or_404
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.renderers import OpenApiJsonRenderer, OpenApiJsonRenderer2
from drf_spectacular.utils import OpenApiParameter, extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework import generics
from rest_framework.fields import BooleanField
from rest_framework.request import Request
from rest_framework.response import Response

from boards.access.lookups import find_board, find_dataset, find_entry, find_entry_with_settings, origin_of
from boards.access.visibility import datasets_visible_to, without_hidden_versions
from boards.analysis.covering import covering_of
from boards.api import serializers
from boards.api.exports import export
from boards.history.failures import TrialFilter
from boards.jobfiles.values import fingerprint
from boards.leaderboard.filters import EntryFilter
from boards.leaderboard.rows import WHOLE_ROWS, Rows
from boards.models import Board, Entry, Trial
from catalog.listing import for_listing
from catalog.models import Dataset


class Schema(SpectacularAPIView):
    """This API, as OpenAPI."""

    renderer_classes = [OpenApiJsonRenderer2, OpenApiJsonRenderer]

    def _get_version_parameter(self, request: Request) -> None:
        """There is one version. drf-spectacular would copy any `?version=` into a header."""


class ReadOnlyView(generics.GenericAPIView[Any]):
    def get_serializer_context(self) -> dict[str, Any]:
        return {"origin": origin_of(self.request) if self.request else ""}


@extend_schema(parameters=[OpenApiParameter("q", description="Words that the board's name must contain.")])
class Boards(ReadOnlyView, generics.ListAPIView[Board]):
    """Every board, featured ones first."""

    serializer_class = serializers.BoardSerializer

    def get_queryset(self) -> QuerySet[Board]:
        boards = Board.objects.public().matching(self.request.query_params.get("q", ""))
        return boards.select_related("dataset").in_listing_order()


class BoardDetail(ReadOnlyView, generics.RetrieveAPIView[Board]):
    """One board, with its task names."""

    serializer_class = serializers.BoardDetailSerializer

    def get_object(self) -> Board:
        return find_board(self.request, self.kwargs["slug"])


@extend_schema(
    parameters=[OpenApiParameter("format", enum=["json", "csv", "md"], description="`csv` and `md` give all pages.")],
    responses={
        (200, "application/json"): serializers.EntrySerializer(many=True),
        (200, "text/csv"): str,
        (200, "text/markdown"): str,
    },
)
class BoardEntries(ReadOnlyView, generics.ListAPIView[Entry]):
    """A board's entries, best first: the ranking, then earlier runs, baselines and unranked entries."""

    serializer_class = serializers.EntrySerializer
    queryset = Entry.objects.none()
    filter_backends = [DjangoFilterBackend]
    filterset_class = EntryFilter

    def list(self, request: Request, slug: str) -> Any:
        board, kind, origin = find_board(request, slug), request.query_params.get("format"), origin_of(request)

        def rows() -> Any:
            return Rows(board, self.filter_queryset(WHOLE_ROWS.filter(board=board)))

        if kind in ("csv", "md"):
            return export(board, rows(), kind, origin, EntryFilter(request.GET, self.queryset).caption)

        def page() -> Any:
            write, found = serializers.writer(self.serializer_class), self.paginate_queryset(rows()) or ()
            return self.get_paginated_response([write(row, origin) for row in found]).data

        return Response(caches["boards"].get_or_set(fingerprint([board.version, request.build_absolute_uri()]), page))


class BoardCovering(ReadOnlyView, generics.ListAPIView[Entry]):
    """The entries that hold a rank on the full board, scored on the tasks of this subset or selection, best first."""

    serializer_class = serializers.CoveringSerializer
    queryset = Entry.objects.none()

    def list(self, request: Request, slug: str) -> Response:
        covering = covering_of(find_board(request, slug))
        best_first: Any = [*covering.scores] if covering else []
        ids: Any = self.paginate_queryset(best_first)
        rows = covering.rows(ids) if covering and ids else []
        return self.get_paginated_response(self.get_serializer(rows, many=True).data)


class EntryDetail(ReadOnlyView, generics.RetrieveAPIView[Entry]):
    """One entry, with its settings."""

    serializer_class = serializers.EntryDetailSerializer

    def get_object(self) -> Entry:
        return find_entry_with_settings(self.request, self.kwargs["id"])


@extend_schema(parameters=[OpenApiParameter("set_aside", bool, description="Only the trials that a pool sets aside.")])
class EntryTrials(ReadOnlyView, generics.ListAPIView[Trial]):
    """Every planned trial of an entry, by task. Of a pooled entry, those that it counts."""

    serializer_class = serializers.TrialSerializer
    queryset = Trial.objects.none()
    filter_backends = [DjangoFilterBackend]
    filterset_class = TrialFilter

    def get_queryset(self) -> QuerySet[Trial]:
        entry = find_entry(self.request, self.kwargs["id"])
        is_asked = self.request.query_params.get("set_aside") in BooleanField.TRUE_VALUES
        aside = Trial.objects.held_by(entry.pooled_in_id or entry.pk, is_set_aside=True)
        trials = (aside.filter(entry=entry) if entry.job_id else aside) if is_asked else entry.counted_trials
        trials = trials.annotate(is_set_aside=Value(is_asked)) if entry.pool else trials.with_set_aside()
        order = ("links__task", "pk") if entry.pool else ("links__trial",)
        return trials.annotate(as_task=F("links__task")).order_by(*order).prefetch_related("entry__latest_job")


class Datasets(ReadOnlyView, generics.ListAPIView[Dataset]):
    """The known datasets."""

    serializer_class = serializers.DatasetSerializer

    def get_queryset(self) -> QuerySet[Dataset]:
        return for_listing(datasets_visible_to(self.request.user)).prefetch_related("subsets").order_by("title")

    def paginate_queryset(self, queryset: Any) -> Any:
        page: Any = super().paginate_queryset(queryset)
        without_hidden_versions(self.request.user, page)
        return page


class DatasetDetail(ReadOnlyView, generics.RetrieveAPIView[Dataset]):
    """One known dataset, with every digest."""

    serializer_class = serializers.DatasetDetailSerializer

    def get_object(self) -> Any:
        found = find_dataset(self.request, self.kwargs["slug"])
        dataset = get_object_or_404(for_listing(Dataset.objects.filter(pk=found.pk)))
        without_hidden_versions(self.request.user, [dataset])
        return dataset
