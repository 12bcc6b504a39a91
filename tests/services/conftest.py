from contextlib import ExitStack

import pytest

from tests.servers import Postgres, Redis


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture
def new_site(prepared_site, tmp_path):
    """Makes sites that know Shell Basics and have a token in `key`. Nothing of them runs yet."""
    with ExitStack() as stack:

        def make(name="site", **settings):
            return stack.enter_context(prepared_site(tmp_path / name, **{"HBENCH_TASK_LEASE_SECONDS": "4"} | settings))

        yield make


@pytest.fixture
def cluster(new_site, postgres, redis):
    """A web process and a beat on PostgreSQL and Redis. Uploads get a 202; the test starts the workers."""
    site = new_site(DATABASE_URL=postgres.url, CELERY_BROKER_URL=redis.url, HBENCH_UPLOAD_WAIT_SECONDS="0")
    site.celery("beat")
    return site.start()
