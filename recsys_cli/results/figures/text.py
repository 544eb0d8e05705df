"""Setting users' text in matplotlib, which would read any pair of dollar signs as maths."""

import re
import textwrap
from collections.abc import Iterable
from functools import lru_cache

from matplotlib.cbook import is_math_text
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from recsys_cli.results import maths

FONTS = ["STIXGeneral", "DejaVu Sans"]
"""Both come with matplotlib. The second serves for letters that the first lacks."""
SIZE = 8
"""The size of ticks and legends, in points."""
LARGER = 1.125
"""Titles and the names of axes are larger by this factor."""
SPACING = 1.15
"""The height of a line, as a multiple of the size."""
_LONGEST_WORD = 16
_MAX_LINES = 4
_PRIVATE = 0xF0000


def markup(text: str, inches: float = 7) -> str:
    """What matplotlib must be given to show `text`, in lines of about this width."""
    display = getattr(text, "display", None)
    parts = list(maths.parts(display)) if display else [maths.Part(text, "")]
    # While lines are broken, each formula is one character of Unicode's private area.
    formulas = {_PRIVATE + n: f"${part.tex}$" for n, part in enumerate(parts) if part.tex}
    whole = "".join(chr(_PRIVATE + n) if part.tex else part.text for n, part in enumerate(parts))
    longest_word = max(map(len, whole.split()), default=1)
    letter = widest([whole.translate(dict.fromkeys([*formulas, ord("$")], "M"))]) / max(
        [1, *map(len, whole.splitlines())]
    )
    letters = max(int(inches / (letter or 1)), min(longest_word, _LONGEST_WORD))
    lines = [line for part in whole.splitlines() for line in textwrap.wrap(part, letters)]
    if len(lines) > _MAX_LINES:  # Long names often differ only at their ends.
        lines = [*lines[: _MAX_LINES - 1], "…" + lines[-1]]
    made = "\n".join(lines).replace("$", r"\$")
    # A backslash just before a formula would turn its dollar sign into text.
    made = re.sub(f"\\\\(?=[{chr(_PRIVATE)}-\U0010ffff])", r"\\ ", made).translate(formulas)
    try:
        if formulas:
            widest([made])
    except ValueError:  # Matplotlib refuses a few formulas that TeX sets.
        return markup("".join(part.text for part in parts), inches)
    return made


def widest(markups: Iterable[str]) -> float:
    """The width of the longest line, in inches."""
    return max((_width(line) for text in markups for line in text.splitlines()), default=0)


@lru_cache(4096)
def _width(line: str) -> float:
    font = FontProperties(family=FONTS, size=SIZE, math_fontfamily="stix")
    return text_to_path.get_text_width_height_descent(line, font, is_math_text(line))[0] / 72


def tallest(markups: Iterable[str]) -> float:
    """The height of the text with the most lines, in inches."""
    return SIZE * SPACING / 72 * max((text.count("\n") + 1 for text in markups), default=0)
