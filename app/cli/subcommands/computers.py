"""Add, start and stop other computers."""

from laintas.app.cli import nouns


def main(argv: list[str]) -> int:
    return nouns.run("computers", argv)
