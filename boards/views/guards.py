from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.views.decorators.http import require_http_methods

from boards.access.visibility import is_maintainer

require_get_or_post = require_http_methods(["GET", "HEAD", "POST"])


def maintainers_only(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not is_maintainer(request.user):
            raise PermissionDenied
        # A secret link is for reading, and opens no draft to decisions.
        request.user.link_keys = []  # type: ignore[union-attr]
        return view(request, **arguments)

    return guarded


def posted(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to: None unless the request is a POST."""
    return request.POST if request.method == "POST" else None
