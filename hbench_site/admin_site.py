from typing import Any

from django.conf import settings
from django.contrib import admin
from django.contrib.admin.apps import AdminConfig
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse


class MaintainersSite(admin.AdminSite):
    site_header = site_title = f"{settings.SITE_NAME} maintenance"
    index_title = "Catalog and boards"

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_authenticated and request.user.is_maintainer

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """Everyone signs in on the site's own page, which limits failed attempts."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise PermissionDenied
        return redirect(reverse("account_login", query={"next": request.GET.get("next", "/admin/")}))


class MaintainersConfig(AdminConfig):
    default_site = "hbench_site.admin_site.MaintainersSite"
