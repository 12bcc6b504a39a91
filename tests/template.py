"""Setting a site up takes several processes, so it is done once in a run, and each live site gets a copy."""

import fcntl
import shutil
import subprocess

from tests.jobs import SHELL_BASICS
from tests.live import live_site
from tests.programs import program


def copy_template(site, templates):
    """Leaves the site set up and knowing Shell Basics, with the token of the account `owner` in `key`."""
    url = site.env["DATABASE_URL"]
    template = templates / ("postgresql" if url else "sqlite")
    # xdist's workers share the folder.
    with template.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (template / "token").exists():
            build(template, url)
    if url:
        subprocess.run([program("pg_restore"), "--single-transaction", "--dbname", url, template / "dump"], check=True)
    else:
        shutil.copytree(template / "data", site.folder / "data", ignore=shutil.ignore_patterns("secret*"))
    site.key = (template / "token").read_text()
    return site


def build(folder, server_url):
    with live_site(folder, DATABASE_URL=server_url) as site:
        site.manage("setup")
        site.manage("catalog", "load", SHELL_BASICS)
        token = site.token("owner")
        if url := site.env["DATABASE_URL"]:
            subprocess.run([program("pg_dump"), "--format=custom", "--file", folder / "dump", url], check=True)
    (folder / "token").write_text(token)
