"""`manage.py` in a checkout, and `hbench-site` when installed."""

import os
import sys

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError, ProgrammingError


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hbench_site.settings")
    try:
        # Load the settings now. Django would hide a bad setting and report the site's commands as unknown.
        settings.INSTALLED_APPS  # noqa: B018
        execute_from_command_line(sys.argv)
    except ImproperlyConfigured as error:
        sys.exit(f"Bad setting: {error}")
    except (OperationalError, ProgrammingError) as error:
        sys.exit(f"The database cannot be used; check DATABASE_URL, and run `setup` on a new one. {error}")
