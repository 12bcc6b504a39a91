"""With HBENCH_PRIVATE, nothing is shown without a sign-in or a token."""

from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied

from hbench_site.accounts.tokens import BearerAuthentication
from hbench_site.middleware import try_again_later

NEEDS_A_TOKEN = "This site is private. Send a token from your bench as `Authorization: Bearer <token>`."


class PrivateSite(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if not settings.IS_PRIVATE or _is_open(request):
            return None
        try:
            if request.user.is_authenticated or _has_token(request):
                return None
        except PermissionDenied as error:
            return JsonResponse({"code": "permission-denied", "detail": error.detail}, status=403)
        except Error as error:
            if response := try_again_later(request, error):
                return response
            raise
        if request.path.startswith(("/api/v1", "/metrics")) or "Authorization" in request.headers:
            body = {"code": "not-authenticated", "detail": NEEDS_A_TOKEN}
            return JsonResponse(body, status=401, headers={"WWW-Authenticate": "Bearer"})
        return redirect_to_login(request.get_full_path())


def _is_open(request: HttpRequest) -> bool:
    """The probes, signing in, the client (pip sends no token), and metrics that have a token of their own."""
    if request.path == "/metrics":
        return bool(settings.METRICS_TOKEN)
    return request.path in ("/healthz", "/readyz") or request.path.startswith(("/accounts/", "/client/"))


def _has_token(request: HttpRequest) -> bool:
    try:
        return BearerAuthentication().authenticate(request) is not None
    except AuthenticationFailed:
        return False
