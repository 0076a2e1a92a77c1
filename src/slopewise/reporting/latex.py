"""Text and Markdown as LaTeX that compiles with no font or language package."""

import unicodedata
from typing import Any

import mistune

from slopewise.text import printable

_MATHS = {
    "−": "-", "∞": r"\infty", "±": r"\pm", "×": r"\times", "·": r"\cdot", "≤": r"\leq",
    "≥": r"\geq", "≈": r"\approx", "≠": r"\neq", "→": r"\to", "°": r"^\circ", "²": "^2", "³": "^3",
    "µ": r"\mu", "†": r"\dagger", "<": "<", ">": ">", "|": "|", "\\": r"\backslash",
}  # fmt: skip
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_MATHS |= {
    letter: f"\\{name}"
    for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)
}
_REPLACEMENTS = {
    **{char: f"\\{char}" for char in "#$%&_{}"},
    **{char: f"\\ensuremath{{{maths}}}" for char, maths in _MATHS.items()},
    # Braces keep these from being read as an argument of \\ or joined into a ligature.
    "[": "{[}", "]": "{]}", "*": "{*}", "-": "-{}", "`": r"\`{}",
    "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': r"{\ttfamily\char34}",
    "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\dots{}",
    "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ł": r"\l{}",
    "Ł": r"\L{}",
}  # fmt: skip
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030b\u030c\u0327", "`'^~\"rHvc", strict=True)
)
_COMMANDS = {"emphasis": "emph", "strong": "textbf"}

_parse = mistune.create_markdown(renderer=None, plugins=["math"])


def text_to_latex(text: str) -> str:
    """LaTeX that prints `text`."""
    return "".join(map(_character, unicodedata.normalize("NFC", printable(text))))


def markdown_to_latex(markdown: str) -> str:
    """LaTeX for a line of Markdown: emphasis, code and maths."""
    tokens: Any = _parse(markdown)
    return " ".join(map(_token, tokens)).strip()


def _character(char: str) -> str:
    if char in _REPLACEMENTS or char.isascii():
        return _REPLACEMENTS.get(char, char)
    base, *marks = list(unicodedata.normalize("NFD", char))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    # XeLaTeX and LuaLaTeX take any character; pdfLaTeX would stop, so it gets the code point.
    return f"{{\\ifdefined\\Umathchar {char}\\else[U+{ord(char):04X}]\\fi}}"


def _token(token: dict[str, Any]) -> str:
    kind = token["type"]
    if kind in {"inline_math", "block_math"}:
        return f"${token['raw']}$"
    if kind == "codespan":
        return f"\\texttt{{{text_to_latex(token['raw'])}}}"
    if "children" not in token:
        return text_to_latex(token.get("raw", " "))
    inner = "".join(map(_token, token["children"]))
    return f"\\{_COMMANDS[kind]}{{{inner}}}" if kind in _COMMANDS else inner
