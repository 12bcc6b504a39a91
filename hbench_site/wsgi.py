import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application

from hbench_site.unread_body import draining

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hbench_site.settings")
_site = draining(get_wsgi_application())


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    return _site(environ, start_response)


# CPython keeps frames in chunks of 16 KiB, and maps and frees one at every call across a chunk's end. Where that falls
# in a template's loop, a page takes twice as long. This frame makes it take one chunk that holds the whole request.
application.__code__ = application.__code__.replace(co_stacksize=2**14)
