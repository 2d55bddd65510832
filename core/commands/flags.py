"""The `--flag value` pairs of a slash command."""

from laintas.core.commands.registry import Invocation


def parse(call: Invocation, words: list[str], *names: str) -> tuple[list[str], dict[str, str]]:
    """The other words, and the value of each flag of `names` that is given."""
    rest, flags, ahead = [], {}, iter(words)
    for word in ahead:
        name, equals, value = word.removeprefix("--").partition("=")
        if not word.startswith("--"):
            rest.append(word)
        elif name not in names:
            raise call.misuse(f"There is no option --{name}")
        elif (given := value if equals else next(ahead, None)) is None:
            raise call.misuse(f"--{name} needs a value")
        else:
            flags[name] = given
    return rest, flags


def first_word(text: str) -> tuple[str, str]:
    """For free text, which is kept as typed: an apostrophe in it is no quote."""
    first, *rest = text.split(None, 1) or [""]
    return first, "".join(rest).strip()


def unquoted(text: str) -> str:
    """Without the pair of quotes that is around all of it."""
    quote = text[:1]
    return text[1:-1] if quote in "\"'" and len(text) > 1 and text.find(quote, 1) == len(text) - 1 else text
