"""Jobs: anyone reads one, and its owner lists, changes or deletes them."""

from typing import Any

from django.db.models import QuerySet
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework import serializers as s
from rest_framework.permissions import IsAuthenticated, IsAuthenticatedOrReadOnly
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from boards.access.lookups import find_job, find_own_job, origin_of, signed_in
from boards.access.owners import owner_named
from boards.api.parsing import JsonObject
from boards.api.read_only import ReadOnlyView
from boards.api.responses import job_body
from boards.api.serializers import TEAM, EntrySerializer, ErrorSerializer, JobResponseSerializer, JobSerializer
from boards.jobs import actions
from boards.jobs.listing import JobFilter, jobs_of
from boards.jobs.moving import move_jobs
from boards.models import Job
from boards.pools.names import pool_name
from catalog.changes import exclusive_write

REFUSALS: dict[Any, Any] = dict.fromkeys((400, 401, 403, 404, 413), ErrorSerializer)


class JobChangeSerializer(s.ModelSerializer[Job]):
    state = s.ChoiceField([Job.State.PUBLIC.value, Job.State.WITHDRAWN.value])
    pool = s.CharField(allow_blank=True, allow_null=True, help_text="Null or empty takes the job out of its pool.")
    team = s.CharField(
        allow_blank=True, allow_null=True, help_text="Moves it there. Null moves it to your own account."
    )

    class Meta:
        model = Job
        fields = ["state", "pool", "team", *actions.DESCRIPTION]


class OwnJobSerializer(JobSerializer):
    entries = EntrySerializer(source="listed_entries", many=True)


@extend_schema(parameters=[TEAM])
class OwnJobs(ReadOnlyView, generics.ListAPIView[Job]):
    """Your own jobs or a team's, drafts included, the one that started last first."""

    permission_classes = [IsAuthenticated]
    serializer_class = OwnJobSerializer
    queryset = Job.objects.none()
    filter_backends = [DjangoFilterBackend]
    filterset_class = JobFilter

    def get_queryset(self) -> QuerySet[Job]:
        return jobs_of([owner_named(signed_in(self.request), self.request.GET.get("team", "")).pk])


class JobDetail(APIView):
    permission_classes = [IsAuthenticatedOrReadOnly]
    parser_classes = [JsonObject]

    @extend_schema(responses={200: JobResponseSerializer, 404: ErrorSerializer})
    def get(self, request: Request, id: str) -> Response:
        """A job's entries, as in the response to its upload."""
        return Response(job_body(find_job(request, id), request.user, origin_of(request)))

    @extend_schema(request={"application/json": JobChangeSerializer}, responses={200: JobResponseSerializer} | REFUSALS)
    def patch(self, request: Request, id: str) -> Response:
        """Publish, withdraw, move, pool or describe one of your jobs."""
        job = find_own_job(request, id)
        (change := JobChangeSerializer(data=request.data, partial=True)).is_valid(raise_exception=True)
        values, pool = change.validated_data, pool_name(change.validated_data.get("pool") or "")
        with exclusive_write():
            if "team" in values:
                move_jobs([job], owner_named(user := signed_in(request), values["team"] or ""), by=user)
            if "pool" in values:
                actions.set_pool([job], pool)
            actions.describe(job, values)
            if "state" in values:
                actions.set_state([job], values["state"])
        return Response(job_body(job, request.user, origin_of(request)))

    @extend_schema(responses={204: None} | REFUSALS)
    def delete(self, request: Request, id: str) -> Response:
        """Delete one of your jobs, with all of its revisions and files."""
        actions.delete_jobs(Job.objects.filter(pk=find_own_job(request, id).pk))
        return Response(status=204)
