"""A page to browse the API, drawn from its OpenAPI document. It needs no script and follows the site's theme."""

import json
import re
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "api.html", {"routes": _routes()})


@require_safe
def try_route(request: HttpRequest) -> HttpResponse:
    values = {name: value for name, value in request.GET.dict().items() if value}
    template = values.pop("route", "")
    if not any(route["path"] == template for route in _routes()):
        raise Http404
    path = re.sub(r"\{(\w+)\}", lambda name: quote(values.pop(name[1], "-"), safe=""), template)
    return redirect(f"{path}?{urlencode(values)}" if values else path)


@cache
def _routes() -> list[dict[str, Any]]:
    document = SchemaGenerator().get_schema(public=True)
    routes = []
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            summary, _, more = operation.get("description", "").partition("\n\n")
            bodies = {"Request": operation.get("requestBody", {})}
            bodies |= {f"Response {code}": body for code, body in operation["responses"].items() if code < "300"}
            needs_token = {} not in operation.get("security", [{}])
            routes.append(
                {
                    "method": method.upper(),
                    "path": path,
                    "summary": summary,
                    "more": more,
                    "needs_token": needs_token,
                    "can_try": method == "get" and not needs_token,
                    "parameters": operation.get("parameters", []),
                    "bodies": [
                        (f"{heading}, {media}", json.dumps(_outline(content["schema"], document), indent=2))
                        for heading, body in bodies.items()
                        for media, content in body.get("content", {}).items()
                    ],
                }
            )
    return routes


def _outline(schema: dict[str, Any], document: dict[str, Any]) -> Any:
    """The shape of a value, with the name of its type in place of each part."""
    if "$ref" in schema:
        return _outline(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]], document)
    if "allOf" in schema:
        return _outline(schema["allOf"][0], document)
    if "properties" in schema:
        return {name: _outline(part, document) for name, part in schema["properties"].items()}
    if "items" in schema:
        return [_outline(schema["items"], document)]
    kind = " | ".join(map(str, schema.get("enum", ()))) or schema.get("format") or schema.get("type", "any")
    return f"{kind} | null" if schema.get("nullable") else kind
