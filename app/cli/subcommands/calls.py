"""List the calls that agents have made with their tokens."""

from laintas.app.cli import nouns


def main(argv: list[str]) -> int:
    return nouns.run("calls", argv)
