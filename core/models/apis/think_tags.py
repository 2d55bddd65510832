"""Reasoning that a server without a parser for it leaves at the start of the text, between `<think>` tags."""

OPEN, CLOSE = "<think>", "</think>"


class ThinkTags:
    def __init__(self) -> None:
        self._held = ""
        self._place = "start"

    def split(self, piece: str) -> tuple[str, str]:
        """The text and the reasoning that are certain so far. What may be part of a tag is held back."""
        if self._place == "text":
            return piece, ""
        held, self._held, reasoning = self._held + piece, "", ""
        if self._place == "start":
            if held.lstrip().startswith(OPEN):
                self._place, held = "inside", held.lstrip().removeprefix(OPEN)
            elif OPEN.startswith(held.lstrip()):
                self._held = held
                return "", ""
            else:
                self._place = "text"
                return held, ""
        if self._place == "inside":
            reasoning, closed, held = held.partition(CLOSE)
            if not closed:
                self._held = reasoning[-len(CLOSE) :]
                return "", reasoning[: -len(CLOSE)]
        self._place = "text" if held.strip() else "after"
        return held.lstrip(), reasoning

    def rest(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return ("", held) if self._place == "inside" else (held, "")
