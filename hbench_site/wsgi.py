import os

from django.core.wsgi import get_wsgi_application

from hbench_site.unread_body import draining

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hbench_site.settings")
application = draining(get_wsgi_application())
