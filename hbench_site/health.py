"""What a load balancer asks."""

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache

from catalog.models import CatalogState


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        CatalogState.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    return JsonResponse({"status": "ok"})
