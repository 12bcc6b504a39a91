"""What `serve --demo` adds on a first run: a maintainer, an example dataset and jobs that a scripted agent ran."""

import secrets
from pathlib import Path

from allauth.account.models import EmailAddress
from django.core.files import File

from boards.access.owners import Sender
from boards.leaderboard.featured import feature_full_board
from boards.management.accounts import account_named
from boards.tasks.uploads import process_upload
from boards.uploads.store import store_upload
from catalog.changes import changing_catalog
from catalog.files import load_dataset, parse_catalog_file
from hbench_site.models import User

DEMO_DIR = Path(__file__).parent / "demo"


def create_first_maintainer() -> str | None:
    """Return the new account's password, or None where the site has been set up before."""
    if User.objects.filter(is_superuser=True).exists() or User.objects.filter(username="maintainer").exists():
        return None
    password = secrets.token_urlsafe(12)
    user = User.objects.create_superuser("maintainer", "maintainer@example.invalid", password)
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
    return password


def load_example() -> None:
    with changing_catalog():
        dataset = load_dataset(parse_catalog_file((DEMO_DIR / "shell-basics.json").read_bytes()))
    feature_full_board(dataset)
    for path in sorted(DEMO_DIR.glob("*.tar.gz")):
        with path.open("rb") as archive:
            owner = account_named("example")
            upload = store_upload(sender=Sender(owner, owner), archive=File(archive), is_example=True)
        process_upload.apply((str(upload.pk),))
