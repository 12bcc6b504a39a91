"""Imported once by the process that task processes are forked from, so that they need not import it all again."""

import gc

import django
import genai_prices.data  # noqa: F401
import scipy.special  # noqa: F401

from hbench_site.celery import app

django.setup()
app.loader.import_default_modules()
app.finalize()
gc.freeze()
# Collect garbage less often: reading a job makes millions of objects and hardly any cycles.
gc.set_threshold(50_000)
