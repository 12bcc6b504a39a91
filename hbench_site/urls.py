from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import TemplateView

from hbench_site import api_browser, client, errors, health, metrics, reference
from hbench_site.accounts import addresses
from hbench_site.accounts import views as accounts
from hbench_site.models import Page
from hbench_site.pages import views as pages
from hbench_site.posts import held
from hbench_site.teams import views as teams

urlpatterns = [
    path("", include("boards.urls")),
    path("admin/", admin.site.urls),
    path("accounts/correct-address/", addresses.correct, name="correct-address"),
    path("accounts/", include("allauth.urls")),
    path("bench/", accounts.bench, name="bench"),
    path("bench/tokens/", accounts.new_token, name="token-new"),
    path("bench/tokens/<str:key>/revoke/", accounts.revoke_token, name="token-revoke"),
    path("bench/delete/", accounts.delete, name="account-delete"),
    path("bench/drafts/", accounts.set_drafts, name="drafts"),
    path("teams/", teams.new, name="team-new"),
    path("teams/<str:team>/bench/", accounts.bench, name="team-bench"),
    path("teams/<str:team>/drafts/", accounts.set_drafts, name="team-drafts"),
    path("teams/<str:team>/members/", teams.members, name="team-members"),
    path("teams/<str:team>/members/<str:name>/", teams.change_member, name="team-member"),
    path("teams/<str:team>/join/", teams.join, name="team-join"),
    path("teams/<str:team>/leave/", teams.leave, name="team-leave"),
    path("teams/<str:team>/delete/", teams.delete, name="team-delete"),
    path("send-again/<slug:key>/", held.held_form, name="held-form"),
    *(path(f"{name}/", pages.page, {"name": name}, name=name) for name in Page.NAMES),
    path("docs/", reference.page, name="docs"),
    path("docs/<path:name>/", reference.page, name="docs-page"),
    path("client/requirements.txt", client.requirements, name="client-requirements"),
    path("client/<str:name>", client.wheel, name="client-wheel"),
    path("robots.txt", TemplateView.as_view(template_name="robots.txt", content_type="text/plain"), name="robots"),
    path("healthz", health.healthz, name="healthz"),
    path("readyz", health.readyz, name="readyz"),
    path("metrics", metrics.metrics, name="metrics"),
    path("api/", api_browser.page, name="api-browser"),
    path("api/try/", api_browser.try_route, name="api-try"),
    path("api/v1/", include("boards.api.urls")),
    re_path(r"^api/v1(?:/|$)", errors.no_such_route, name="api-unknown"),
]
handler400 = errors.bad_request
handler500 = errors.server_error
