"""What Harbor's plugin sends after its check-in: the plan, and receipts."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from boards.access.lookups import origin_of, signed_in
from boards.access.rate_limits import spend
from boards.api.identify import FILE, Identify, IdentifyResponseSerializer
from boards.api.parsing import JsonObject
from boards.api.serializers import ErrorSerializer, PlainSerializer
from boards.findings.receipts import run_key
from boards.jobfiles.results import ERRORS_OF_A_REFUSAL, read_job_id
from boards.jobfiles.values import number, text
from boards.jobs.receipts import Sent, add_plan, add_receipts
from boards.models import CheckIn, Receipt
from boards.uploads.which_board import identify_request

MOST_IN_A_BATCH = 1000
# So that the limit on receipts also limits requests.
LEAST_COST_OF_A_BATCH = 4
OPTIONAL: dict[str, Any] = {"allow_blank": True, "allow_null": True, "default": ""}
REFUSALS: dict[Any, Any] = dict.fromkeys((400, 401, 404, 411, 413, 415, 422, 429), ErrorSerializer)


def _run(request: Request, job_id: str) -> CheckIn:
    runs = CheckIn.objects.filter(owner__in=signed_in(request).owner_ids, clock_offset__isnull=False)
    return get_object_or_404(runs.defer("announced"), job_key=read_job_id(job_id))


class Plan(APIView):
    permission_classes = [IsAuthenticated]
    parser_classes = Identify.parser_classes
    authentication_classes = Identify.authentication_classes

    @extend_schema(
        request={"multipart/form-data": {"type": "object", "properties": {"lock": FILE, "config": FILE}}},
        responses={200: IdentifyResponseSerializer} | REFUSALS,
    )
    def post(self, request: Request, job_id: str) -> Response:
        """As /identify, for a run that you have checked in with `sent_at`. Its agents and datasets are recorded."""
        check_in, forecasts = _run(request, job_id), identify_request(request)
        planned = [each.planned(check_in) for each in forecasts]
        add_plan(check_in, planned, sum(each.entry.n_trials for each in forecasts))
        return Response(IdentifyResponseSerializer({"entries": forecasts}, context={"origin": origin_of(request)}).data)


class ReceiptSerializer(PlainSerializer):
    event = s.ChoiceField(["start", "end"])
    trial_id = s.CharField(max_length=64)
    at = s.DateTimeField(help_text="By the runner's clock.")
    task = s.CharField(trim_whitespace=False, help_text="As its lock names it.")
    agent = s.CharField(help_text="Its configured name, or else its import path.")
    model = s.CharField(**OPTIONAL)
    agent_name = s.CharField(help_text="The name that it reports.", **OPTIONAL)
    agent_version = s.CharField(**OPTIONAL)
    digest = s.CharField(help_text="Its task's.", **OPTIONAL)
    reward = s.FloatField(allow_null=True, default=None)
    error = s.CharField(**OPTIONAL)
    never_reached_model = s.BooleanField(default=False, help_text="It counts only with a reward of 0.")


class BatchSerializer(PlainSerializer):
    receipts = s.ListField(child=ReceiptSerializer(), max_length=MOST_IN_A_BATCH)


class StoredSerializer(PlainSerializer):
    n_new = s.IntegerField()


class Receipts(APIView):
    permission_classes = [IsAuthenticated]
    parser_classes = [JsonObject]

    @extend_schema(request={"application/json": BatchSerializer}, responses={200: StoredSerializer} | REFUSALS)
    def post(self, request: Request, job_id: str) -> Response:
        """Say that trials have started or ended. Sending a receipt again changes nothing."""
        check_in = _run(request, job_id)
        (batch := BatchSerializer(data=request.data)).is_valid(raise_exception=True)
        receipts = list(map(_receipt, batch.validated_data["receipts"]))
        spend(request, "receipts", max(len(receipts), LEAST_COST_OF_A_BATCH))
        return Response({"n_new": add_receipts(check_in, receipts)})


def _receipt(sent: dict[str, Any]) -> Sent:
    """Its text is cut as an upload's is, so that the two can be compared."""
    receipt = Receipt(
        trial_id=text(sent["trial_id"], 64),
        is_end=sent["event"] == "end",
        task=text(sent["task"]),
        run_key=run_key(text(sent["agent"]), text(sent["model"])),
        name_key=run_key(text(sent["agent_name"] or sent["agent"]), text(sent["model"])),
        reward=number(sent["reward"]),
        error=text(sent["error"], 100),
        happened=sent["at"].timestamp(),
    )
    is_idle = sent["never_reached_model"] and receipt.reward == 0 and receipt.error in ERRORS_OF_A_REFUSAL
    return Sent(receipt, text(sent["digest"], 80), text(sent["agent_version"]), is_idle)
