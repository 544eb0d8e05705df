"""Display names, in which text between dollar signs is maths.

Only a small part of TeX's maths is understood: symbols, scripts, groups and a few fonts and
accents. The TeX that comes out is rebuilt from what was parsed, so a name can run no other command.
"""

import html
import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho"
_GREEK += " varsigma sigma tau upsilon varphi chi psi omega epsilon phi vartheta"
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_SIGNS = "pm mp times div cdot ast star circ bullet dagger ddagger leq geq neq approx sim equiv"
_SIGNS += " propto ll gg in subset cup cap infty partial nabla ell top bot oplus otimes odot sum"
_SIGNS += " prod surd rightarrow leftarrow uparrow downarrow leftrightarrow Rightarrow emptyset"
SYMBOLS = {
    **dict(zip(_GREEK.split(), "αβγδεζηθικλμνξπρςστυφχψωϵϕϑ", strict=True)),
    **dict(zip(_CAPITALS.split(), "ΓΔΘΛΞΠΣΥΦΨΩ", strict=True)),
    **dict(zip(_SIGNS.split(), "±∓×÷·∗⋆∘•†‡≤≥≠≈∼≡∝≪≫∈⊂∪∩∞∂∇ℓ⊤⊥⊕⊗⊙∑∏√→←↑↓↔⇒∅", strict=True)),
}
"""By TeX command, the character that it sets."""
COMMANDS = {character: name for name, character in SYMBOLS.items()}
_SYNONYMS = {"le": "leq", "ge": "geq", "ne": "neq", "to": "rightarrow"}
_WORDS = ("log", "ln", "exp", "min", "max", "cos")
_FONTS = ("mathrm", "mathbf", "mathit", "mathsf", "mathtt", "mathcal")
_ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304"}
_TOKEN = re.compile(r"\\[A-Za-z]+|\\?\S")
_DEEPEST = 10


class Part(NamedTuple):
    """A piece of a name, for three media. `tex` is None for ordinary text."""

    text: str
    html: str
    tex: str | None = None


def parts(name: str) -> Iterator[Part]:
    """The name's text and formulas. A formula that is not understood stays text."""
    for n, piece in enumerate(re.split(r"\$([^$]+)\$", name)):
        if n % 2 == 0:
            yield Part(piece, html.escape(piece))
            continue
        try:
            yield _formula(piece)
        except ValueError:
            yield Part(f"${piece}$", html.escape(f"${piece}$"))


def plain(name: str) -> str:
    """`RP$^3_\\beta$` becomes `RP^3_β`."""
    return "".join(part.text for part in parts(name))


def _formula(source: str) -> Part:
    tokens = deque(_TOKEN.findall(source))
    formula = _sequence(tokens, 0)
    if tokens or not formula.tex:
        raise ValueError("an empty formula, or a stray brace")
    return formula


def _sequence(tokens: deque[str], depth: int) -> Part:
    found, scripts = [], ""
    while tokens and tokens[0] != "}":
        if tokens[0] not in ("^", "_"):
            found.append(_atom(tokens, depth))
            scripts = ""
            continue
        if (sign := tokens.popleft()) in scripts:
            raise ValueError("two scripts of one kind on a symbol")
        scripts += sign
        inner, tag = _atom(tokens, depth), "sup" if sign == "^" else "sub"
        markup = f"<{tag}>{inner.html}</{tag}>"
        found.append(Part(sign + inner.text, markup, f"{sign}{{{inner.tex}}}"))
    return Part(*("".join(str(part[n]) for part in found) for n in range(3)))


def _atom(tokens: deque[str], depth: int) -> Part:
    if not tokens or depth > _DEEPEST:
        raise ValueError("it ends too early or nests too deeply")
    token = tokens.popleft()
    name = _SYNONYMS.get(token[1:], token[1:]) if token[0] == "\\" else COMMANDS.get(token, "")
    if token == "{":
        inner = _sequence(tokens, depth + 1)
        if not tokens:
            raise ValueError("an unclosed brace")
        tokens.popleft()
        return inner._replace(tex=f"{{{inner.tex}}}")
    if name in SYMBOLS or name in _WORDS:
        text = SYMBOLS.get(name, name)
        return Part(text, text, f"\\{name} ")
    if name in (*_FONTS, *_ACCENTS, "text", "textrm"):
        inner, accent = _atom(tokens, depth + 1), _ACCENTS.get(name, "")
        command = "mathrm" if name.startswith("text") else name
        text = unicodedata.normalize("NFC", inner.text + accent)
        return Part(text, inner.html + accent, f"\\{command}{{{inner.tex}}}")
    if name in (",", ";"):
        return Part(" ", " ", token)
    if token == "'":
        return Part(token, "′", r"{}^{\prime}{}")
    if re.fullmatch(r"[A-Za-z0-9+\-=<>/*|()\[\].,:;!?@]", token):
        return Part(token, html.escape(token), token)
    raise ValueError(f"the unknown token {token}")
