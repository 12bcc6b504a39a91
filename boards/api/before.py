"""What is asked before a run: which board, and hbench's check-in."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from boards.allowances import spend
from boards.api.parsing import JsonObject
from boards.api.serializers import ErrorSerializer, PlannedEntrySerializer, Shape
from boards.check_ins import register
from boards.identifying import identify_request
from boards.jobfiles.announcement import read_announcement
from boards.jobfiles.results import read_job_id
from boards.jobfiles.secrets import Secrets
from boards.lookups import origin_of, signed_in

FILE = {"type": "string", "format": "binary"}
OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


class ForecastBoardSerializer(Shape):
    slug = s.CharField(allow_null=True)
    url = s.URLField(allow_null=True)


class ForecastTaskSetSerializer(Shape):
    kind = s.CharField(allow_null=True)
    label = s.CharField(allow_null=True)  # type: ignore[assignment]
    n_tasks = s.IntegerField(help_text="Those that the files list.")


class ForecastSerializer(PlannedEntrySerializer):
    board = ForecastBoardSerializer(help_text="Its fields are null where the files leave the board open.")  # type: ignore[assignment]
    task_set = ForecastTaskSetSerializer()  # type: ignore[assignment]
    board_exists = s.BooleanField(help_text="False where this job would be the first on its board.")
    certain = s.BooleanField(help_text="If false, a finding names the file that would settle the board.")
    assumption = s.CharField(allow_null=True, help_text="What the answer takes for granted, for lack of config.json.")

    def to_representation(self, forecast: Any) -> dict[str, Any]:
        shown = dict(PlannedEntrySerializer(forecast.entry, context=self.context).data)
        if not forecast.names_board:
            shown["board"] = {"slug": None, "url": None}
            shown["task_set"] |= {"kind": None, "label": None}
        exists = forecast.names_board and forecast.entry.board.pk is not None
        return shown | {"board_exists": exists, "certain": forecast.is_certain, "assumption": forecast.assumption}


class IdentifyAnswerSerializer(Shape):
    entries = ForecastSerializer(many=True)


class RunSerializer(Shape):
    """Further settings may stand beside these."""

    datasets = s.ListField(child=s.DictField(), max_length=100, **OPTIONAL)
    agents = s.ListField(child=s.DictField(), max_length=100, **OPTIONAL)
    task_set = s.CharField(allow_blank=True, help_text="`quick` asks for a draw.", **OPTIONAL)


class CheckInSerializer(Shape):
    job_id = s.CharField(max_length=255)
    job_name = s.CharField(allow_blank=True, **OPTIONAL)
    run = RunSerializer()


class QuickSerializer(Shape):
    draw = s.IntegerField(source="pk")
    dataset = s.SerializerMethodField(help_text="Its name, as it was sent.")
    anchors = s.ListField(child=s.CharField(), help_text="The fixed tasks.")
    rotation = s.ListField(child=s.CharField(), help_text="The drawn tasks.")
    task_names = s.ListField(child=s.CharField())
    digest = s.CharField(help_text="The SHA-256 of `task_names`, with a newline between them.")

    def get_dataset(self, draw: Any) -> str:
        return str(self.context["announced"]["datasets"][0]["name"])


class CheckInAnswerSerializer(Shape):
    nonce = s.CharField()
    registered_at = s.DateTimeField()
    quick = QuickSerializer(source="draw", required=False, help_text="Only where a draw was made.")


class Identify(APIView):
    parser_classes = [MultiPartParser]
    # A session would need a CSRF check, which reads the form before its size is checked.
    authentication_classes = APIView.authentication_classes[:1]

    @extend_schema(
        request={
            "multipart/form-data": {
                "type": "object",
                "properties": {"lock": FILE, "config": FILE, "file": FILE},
            }
        },
        responses={
            200: IdentifyAnswerSerializer,
            **dict.fromkeys((400, 401, 411, 413, 415, 422, 429), ErrorSerializer),
        },
    )
    def post(self, request: Request) -> Response:
        """The entries that a job will have, from its `lock` and `config`, or from an archive of its folder in `file`.

        It needs no account and stores nothing. The entries have no figures.
        """
        answer = {"entries": identify_request(request)}
        return Response(IdentifyAnswerSerializer(answer, context={"origin": origin_of(request)}).data)


class CheckIns(APIView):
    permission_classes = [IsAuthenticated]
    parser_classes = [JsonObject]

    @extend_schema(
        request={"application/json": CheckInSerializer},
        responses={
            **dict.fromkeys((200, 201), CheckInAnswerSerializer),
            **dict.fromkeys((400, 401, 409, 413, 429), ErrorSerializer),
        },
    )
    def post(self, request: Request) -> Response:
        """Register a job before it runs, as `hbench run --check-in` does, and get its quick draw.

        Repeating it gives 200 and the first answer.
        """
        spend(request, "check-ins")
        (sent := CheckInSerializer(data=request.data)).is_valid(raise_exception=True)
        check_in, is_new = register(
            owner=signed_in(request),
            job_key=read_job_id(sent.validated_data["job_id"]),
            job_name=Secrets().hide_name(sent.validated_data.get("job_name") or ""),
            announced=read_announcement(sent.initial_data["run"]),
            is_quick=sent.validated_data["run"].get("task_set") == "quick",
        )
        answer = CheckInAnswerSerializer(check_in, context={"announced": check_in.announced}).data
        return Response({key: value for key, value in answer.items() if value}, 201 if is_new else 200)
