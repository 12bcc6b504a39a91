"""How the site reaches its broker and its database."""

import pytest

from tests.jobs import run_of
from tests.servers import PgBouncer, TlsRedis


@pytest.mark.parametrize(
    ("host", "trusts", "words"),
    [("localhost", False, "self-signed"), ("127.0.0.1", True, "mismatch"), ("localhost", True, "fault: .")],
)
def test_rediss_verifies_the_certificate_and_its_name(new_site, host, trusts, words):
    with TlsRedis() as redis:
        query = f"?ssl_ca_certs={redis.folder / 'cert.pem'}" * trusts
        site = new_site(CELERY_BROKER_URL=f"rediss://{host}:{redis.port}/0{query}")
        check = "from hbench_site import health; print(f'fault: {health.fault_of(health.broker)}.')"
        assert words in site.manage("shell", "-c", check)


def test_the_site_works_through_pgbouncer_with_session_pooling(new_site, postgres, tmp_path):
    with PgBouncer(postgres) as pool:
        site = new_site(DATABASE_URL=postgres.url)
        site.env["DATABASE_URL"] = site.env["DATABASE_URL"].replace(f":{postgres.port}/", f":{pool.port}/")
        assert site.start().upload(site.key, run_of("x/a")).status_code == 201
        assert "x/a" in site.get("/boards/shell-basics/entries.csv").text
        assert "2 files" in site.manage("backup", tmp_path / "backup")


def test_a_private_site_has_no_sign_up_unless_it_is_opened(new_site):
    site = new_site(HBENCH_PRIVATE="true").start()
    assert (site.get("/api/v1/boards").status_code, site.get("/api/v1/boards", site.key).status_code) == (401, 200)
    assert "Sign-up is closed" in site.get("/accounts/signup/").text and site.get("/static/css/base.css").ok
    site.env["HBENCH_SIGN_UP"] = "true"
    assert "open: True" in site.manage(
        "shell", "-c", "from django.conf import settings as s; print('open:', s.SIGN_UP_IS_OPEN)"
    )
