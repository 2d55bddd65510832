"""List, start, follow and answer threads."""

from laintas.app.cli import nouns


def main(argv: list[str]) -> int:
    return nouns.run("threads", argv)
