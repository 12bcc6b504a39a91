from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from boards.api.serializers import ErrorSerializer, PlainSerializer


class AccountSerializer(PlainSerializer):
    username = s.CharField()
    teams = s.ListField(child=s.CharField(), help_text="Those that the token can upload for.")
    only_team = s.CharField(allow_null=True, help_text="Set if the token can only upload, and only for this team.")


class Account(APIView):
    permission_classes = [IsAuthenticated]

    @extend_schema(responses={200: AccountSerializer, 401: ErrorSerializer})
    def get(self, request: Request) -> Response:
        """Whose token this is."""
        return Response(AccountSerializer(request.user).data)
