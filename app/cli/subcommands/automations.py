"""Run prompts on a schedule."""

from laintas.app.cli import nouns


def main(argv: list[str]) -> int:
    return nouns.run("automations", argv)
