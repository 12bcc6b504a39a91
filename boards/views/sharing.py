"""A board's exports and feed."""

from itertools import chain

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape

from boards.access.lookups import origin_of
from boards.analysis.listing import Listing
from boards.api import exports
from boards.formatting import cautions, disclaimer, score, summary, titled, with_notes
from boards.leaderboard.rows import WHOLE_ROWS
from boards.models import Board
from boards.views.board import board_page

ENTRIES_IN_A_FEED = 50


@board_page
def export(request: HttpRequest, board: Board, kind: str) -> HttpResponseBase:
    if kind not in exports.FORMATS:
        raise Http404
    listing = Listing(board, request.GET, WHOLE_ROWS)
    response = exports.export(board, listing, kind, origin_of(request), listing.filtered.caption)
    if kind == "csv":
        # Without a byte order mark, Excel reads the file in the machine's own code page.
        response.streaming_content = chain(["\ufeff".encode()], response.streaming_content)  # type: ignore[arg-type]
    elif kind == "md":
        # It is for pasting.
        del response["Content-Disposition"]
    return response


@board_page
def feed(request: HttpRequest, board: Board) -> HttpResponse:
    origin = origin_of(request)
    atom = Atom1Feed(
        f"{board.full_label} · {board.task_set}",
        origin + board.get_absolute_url(),
        "",
        subtitle=disclaimer(board),
        author_name=settings.SITE_NAME,
        feed_copyright=settings.DATA_LICENCE or None,
        feed_url=origin + request.path,
    )
    latest = board.entries.results().select_related("latest_job", "owner").order_by("-latest_job__uploaded_at", "-pk")
    for entry in latest[:ENTRIES_IN_A_FEED]:
        url = origin + entry.get_absolute_url()
        atom.add_item(
            f"{titled(entry)}: {with_notes(score(entry), cautions(entry))}",
            url,
            escape(summary(entry)),  # Readers take it as HTML.
            author_name=entry.owner.username,
            unique_id=url,
            updateddate=entry.latest_job.uploaded_at,
        )
    return HttpResponse(atom.writeString("utf-8"), atom.content_type)
