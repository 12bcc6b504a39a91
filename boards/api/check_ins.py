"""The check-in of hbench, or of Harbor's plugin, before a run."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from boards.access.owners import sender_of
from boards.access.rate_limits import check_rate_limit
from boards.api.parsing import JsonObject
from boards.api.serializers import TEAM, ErrorSerializer, PlainSerializer
from boards.jobfiles.announcement import read_announcement
from boards.jobfiles.results import read_job_id
from boards.jobfiles.secrets import Secrets
from boards.jobs.check_ins import register

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


class RunSerializer(PlainSerializer):
    """Further settings may stand beside these."""

    datasets = s.ListField(child=s.DictField(), max_length=100, **OPTIONAL)
    agents = s.ListField(child=s.DictField(), max_length=100, **OPTIONAL)
    task_set = s.CharField(allow_blank=True, help_text="`quick` asks for a draw.", **OPTIONAL)


class CheckInSerializer(PlainSerializer):
    job_id = s.CharField(max_length=255)
    job_name = s.CharField(allow_blank=True, **OPTIONAL)
    run = RunSerializer()
    sent_at = s.DateTimeField(help_text="The runner's clock. With it, the run can send receipts.", **OPTIONAL)
    is_late = s.BooleanField(default=False, help_text="A trial has started already, so the run cannot be witnessed.")


class QuickSerializer(PlainSerializer):
    draw = s.IntegerField(source="pk")
    dataset = s.SerializerMethodField(help_text="Its name, as it was sent.")
    anchors = s.ListField(source="fixed_tasks", child=s.CharField(), help_text="The fixed tasks.")
    rotation = s.ListField(source="drawn_tasks", child=s.CharField(), help_text="The drawn tasks.")
    task_names = s.ListField(child=s.CharField())
    digest = s.CharField(help_text="The SHA-256 of `task_names`, with a newline between them.")

    def get_dataset(self, draw: Any) -> str:
        return str(self.context["announced"]["datasets"][0]["name"])


class CheckInResponseSerializer(PlainSerializer):
    nonce = s.CharField()
    registered_at = s.DateTimeField()
    quick = QuickSerializer(source="draw", required=False, help_text="Only where a draw was made.")


class CheckIns(APIView):
    permission_classes = [IsAuthenticated]
    parser_classes = [JsonObject]

    @extend_schema(
        parameters=[TEAM],
        request={"application/json": CheckInSerializer},
        responses={
            **dict.fromkeys((200, 201), CheckInResponseSerializer),
            **dict.fromkeys((400, 401, 403, 409, 413, 429), ErrorSerializer),
        },
    )
    def post(self, request: Request) -> Response:
        """Register a job before it runs, as `hbench run --check-in` does, and get its quick draw.

        Repeating it gives 200 and the first response.
        """
        check_rate_limit(request, "check-ins")
        (sent := CheckInSerializer(data=request.data)).is_valid(raise_exception=True)
        check_in, is_new = register(
            sender=sender_of(request, request.GET.getlist("team")),
            job_key=read_job_id(sent.validated_data["job_id"]),
            job_name=Secrets().hide_name(sent.validated_data.get("job_name") or ""),
            announced=read_announcement(sent.initial_data["run"]),
            is_quick=sent.validated_data["run"].get("task_set") == "quick",
            sent_at=sent.validated_data.get("sent_at"),
            is_late=sent.validated_data["is_late"],
        )
        body = CheckInResponseSerializer(check_in, context={"announced": check_in.announced}).data
        return Response({key: value for key, value in body.items() if value}, 201 if is_new else 200)
