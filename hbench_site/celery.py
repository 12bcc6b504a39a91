import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hbench_site.settings")
app = Celery("hbench_site", task_cls="hbench_site.background:SiteTask")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
