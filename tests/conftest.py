import io
import os
from contextlib import contextmanager

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone
from hypothesis import HealthCheck, settings

from boards.models import Entry
from hbench_site.accounts.maintainers import maintainers_group
from hbench_site.accounts.tokens import create_token
from hbench_site.models import User
from hbench_site.teams.members import create_team
from tests.jobs import SHELL_BASICS, announcement, archive_of
from tests.live import live_site
from tests.programs import NO_HUB, STARTUP
from tests.template import copy_template

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))

# Each module runs on one worker. Those that take longest go first, so that no worker is left alone at the end.
SLOW_FIRST = (
    "services/test_crashes",
    "services/test_plugin",
    "services/test_harbor",
    "browser/test_accessibility",
    "services/",
    "browser/",
)


def pytest_configure():
    """The tests start some hundred Python processes, xdist's workers among them."""
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(STARTUP), os.environ.get("PYTHONPATH")]))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # Where Harbor is installed, any import or sync could run it. It must never reach the real Hub.
    os.environ |= NO_HUB


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers():
    """Two more than there are cores, since the slow tests spend much of their time waiting for leases and servers."""
    return (yield) + 2


def pytest_collection_modifyitems(items):
    """This also brings together the tests of a module, which pytest-django sorts by their use of the database."""
    items.sort(key=lambda item: ([f"tests/{start}" not in item.nodeid for start in SLOW_FIRST], item.path))


@pytest.fixture(scope="session")
def prepared_site(tmp_path_factory, worker_id):
    """Like `live_site`, but the site is set up, knows Shell Basics and has a token in `key`."""
    own = tmp_path_factory.getbasetemp()

    @contextmanager
    def make(folder, **settings):
        with live_site(folder, **settings) as site:
            yield copy_template(site, own if worker_id == "master" else own.parent)

    return make


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """Every test starts from a site that is set up and knows Shell Basics."""
    with django_db_blocker.unblock():
        call_command("setup", stdout=io.StringIO())
        call_command("catalog", "load", SHELL_BASICS, stdout=io.StringIO())


class Account:
    """A user with a signed-in browser and an API token."""

    def __init__(self, name, **fields):
        self.user = User.objects.create_user(name, f"{name}@example.org", "a long password", **fields)
        self.browser = Client()
        self.browser.force_login(self.user)
        self.api = Client(headers={"Authorization": f"Bearer {create_token(self.user, 'tests')}"})

    def upload(self, job, query=""):
        """`job` is a recorded job's name, a JobFiles or an archive's bytes."""
        return self.api.post(f"/api/v1/uploads{query}", archive_of(job), content_type="application/gzip")

    def check_in(self, job, query="", **run):
        return self.api.post(f"/api/v1/check-ins{query}", announcement(job, **run), content_type="application/json")

    def change(self, job, **fields):
        return self.api.patch(f"/api/v1/jobs/{job.public_id}", fields, content_type="application/json")

    def entry(self, job, query=""):
        """Upload the job and return its first entry's row."""
        response = self.upload(job, query)
        assert response.status_code == 201, response.content
        return Entry.objects.get(pk=response.json()["entries"][0]["id"])


@pytest.fixture
def owner(db):
    return Account("owner")


@pytest.fixture
def other(db):
    return Account("other")


@pytest.fixture
def maintainer(db):
    account = Account("keeper")
    account.user.groups.add(maintainers_group())
    return account


@pytest.fixture
def colleague(db):
    return Account("colleague")


@pytest.fixture
def team(owner, colleague):
    """`owner` made it, and `colleague` has joined."""
    team = create_team("lab", owner.user)
    team.members.create(user=colleague.user, joined_at=timezone.now())
    return team


@pytest.fixture
def visitor(db):
    return Client()


@pytest.fixture
def manage(db):
    """Runs a command and returns what it printed."""

    def run(*arguments):
        call_command(*map(str, arguments), stdout=(printed := io.StringIO()))
        return printed.getvalue()

    return run


def body(response):
    return response.getvalue().decode(errors="replace")


def codes(entry):
    """The codes of the entry's findings as they are stored now."""
    entry.refresh_from_db()
    return [found["code"] for found in entry.findings]
