"""API tokens: making them and reading them from a request."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from knox.auth import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied

from hbench_site.models import Token, User

FOR_UPLOADING = {
    f"api:{name}" for name in ("account", "identify", "check-ins", "plan", "receipts", "uploads", "upload")
}


def create_token(user: User, name: str, team: User | None = None) -> str:
    """With a team, it can only upload for that, and ends with the membership."""
    _, secret = Token.objects.create(user, name=name, membership=user.memberships.get(team=team) if team else None)
    return str(secret)


class BearerAuthentication(TokenAuthentication):  # type: ignore[misc]
    def authenticate(self, request: Any) -> Any:
        found = super().authenticate(request)
        if found and (membership := found[1].membership):
            if request.resolver_match.view_name not in FOR_UPLOADING:
                raise PermissionDenied(f"This token can only upload for {membership.team}. Use one without a limit.")
            found[0].limit_to(membership.team)
        return found

    def authenticate_credentials(self, token: bytes) -> Any:
        # knox would fail on bytes that are not text, and PostgreSQL on a NUL.
        if not token.replace(b"_", b"").isalnum():
            raise AuthenticationFailed("Invalid token.")
        return super().authenticate_credentials(token)


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
