"""List, create, archive and delete workspaces."""

from laintas.app.cli import nouns


def main(argv: list[str]) -> int:
    return nouns.run("workspaces", argv)
