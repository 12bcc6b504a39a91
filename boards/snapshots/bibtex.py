"""A snapshot's citation."""

from django.conf import settings

from boards.snapshots.reading import Reading

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# BibTeX counts a brace even after a backslash, and some readers start an entry at any @.
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_"}
    | {"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}", "@": "{@}", '"': "{''}"}
    | {"^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "<": r"\textless{}", ">": r"\textgreater{}"}
)


def bibtex(reading: Reading, origin: str) -> str:
    snapshot, day = reading.snapshot, reading.snapshot.taken_at
    about = "Not the benchmark's official leaderboard" if snapshot.is_known else "Nobody has reviewed its tasks"
    note = f"Snapshot of {day:%Y-%m-%d %H:%M} UTC. {about}. Dataset digest {snapshot.digest}"
    note += settings.DATA_LICENCE and f". Data licence: {settings.DATA_LICENCE}"
    title = f"Leaderboard of {reading.full_label}, task set {snapshot.task_set}"
    # A second pair of braces keeps a name whole, and a title's capitals.
    return f"""@misc{{snapshot-{snapshot.pk},
  author = {{{{{_literal(settings.SITE_NAME)}}}}},
  title = {{{{{_literal(title)}}}}},
  year = {day.year},
  month = {MONTHS[day.month - 1]},
  url = {{{origin}{snapshot.get_absolute_url()}}},
  note = {{{_literal(note)}}}
}}"""


def _literal(value: str) -> str:
    return "".join(filter(str.isprintable, " ".join(value.split()))).translate(_ESCAPES)
