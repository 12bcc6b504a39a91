"""Site-wide error handlers. API paths get a JSON response, never a redirect."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults
from django.views.decorators.csrf import csrf_exempt


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    hint = "API routes take no final slash." if request.path.endswith("/") else "/api/ lists the routes."
    return JsonResponse({"code": "not-found", "detail": f"There is no such route. {hint}"}, status=404)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/v1"):
        return JsonResponse({"code": "bad-request", "detail": "The request is malformed."}, status=400)
    return defaults.bad_request(request, exception)


def server_error(request: HttpRequest, status: int = 500, detail: str = "") -> HttpResponse:
    """Rendered without the request, so that the page does not look up the user."""
    context = {"site_name": settings.SITE_NAME, "data_licence": settings.DATA_LICENCE, "detail": detail}
    return HttpResponse(render_to_string(f"{status}.html", context), status=status)
