"""Say who is calling: the user, or a thread's token."""

from laintas.app.cli import nouns


def main(argv: list[str]) -> int:
    return nouns.run("whoami", argv)
