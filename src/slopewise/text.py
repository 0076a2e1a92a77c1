"""Users' text, made safe for a terminal."""


def printable(text: str) -> str:
    """The text on one line, with control characters spelt out so that none acts on the terminal."""
    return "".join(
        char if char.isprintable() else " " if char.isspace() else ascii(char)[1:-1]
        for char in text
    )
