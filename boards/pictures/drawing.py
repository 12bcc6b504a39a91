"""A picture as texts and boxes, so that one layout gives both an SVG and a PNG."""

import io
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from django.template.loader import render_to_string

INK, MUTED, ACCENT, WARN = "#1b201f", "#59615f", "#0b6b62", "#8a5a00"
RULE, RANGE = "#dcdcd4", "#8fd0c6"
# The width of a letter over its size, in the widest font that a reader is likely to get.
LETTER, BOLD_LETTER = 0.58, 0.66


class Text(NamedTuple):
    x: float
    y: float
    words: str
    size: float
    colour: str
    is_bold: bool
    is_right: bool


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str


@dataclass
class Drawing:
    title: str
    width: int
    height: int = 0
    texts: list[Text] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)

    def write(
        self,
        x: float,
        y: float,
        words: str,
        size: float,
        room: float,
        colour: str = INK,
        *,
        bold: bool = False,
        right: bool = False,
    ) -> None:
        """Words that would need more than `room` are cut."""
        most = room / size / (BOLD_LETTER if bold else LETTER)
        words = _cut("".join(filter(str.isprintable, words)), most)
        self.texts += [Text(x, y, words, size, colour, bold, right)] if words else []

    def svg(self) -> str:
        return render_to_string("pictures/drawing.svg", {"drawing": self})

    def png(self, width: int) -> bytes:
        from PIL import Image, ImageDraw

        scale = width / self.width
        image = Image.new("RGB", (width, round(self.height * scale)), "white")
        pen = ImageDraw.Draw(image)
        for box in self.boxes:
            corners = (box.x, box.y, box.x + box.width, box.y + box.height)
            pen.rectangle([scale * each for each in corners], box.colour)
        for it in self.texts:
            font, anchor = _font(round(it.size * scale)), "rs" if it.is_right else "ls"
            stroke = it.size * scale / 50 * it.is_bold
            pen.text((it.x * scale, it.y * scale), _plain(it.words), it.colour, font, anchor, stroke_width=stroke)
        image.save(saved := io.BytesIO(), "PNG")
        return saved.getvalue()


def _cut(words: str, most: float) -> str:
    used = 0
    for at, letter in enumerate(words):
        used += 2 if unicodedata.east_asian_width(letter) in "WF" else 1
        if used > most:
            return words[: max(at - 1, 0)] + "…"
    return words


@cache
def _font(size: int) -> Any:
    from PIL import ImageFont

    return ImageFont.load_default(size)


def _plain(words: str) -> str:
    """Pillow's own font has few letters, and no accents."""
    decomposed = unicodedata.normalize("NFKD", words.replace("–", "-").replace("≈", "near"))
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter))
