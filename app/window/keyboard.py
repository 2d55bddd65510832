"""Reading the outer terminal's keys without losing any that a program in a pane may want."""

import codecs
import os
import re
import select
from collections.abc import Iterable

from textual import constants, events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

from laintas.widgets.terminal_keys import ALT, SHIFT

OTHER_KEY = re.compile(r"\x1b\[27;([1-9]\d?);(\d{1,6})~")


def _usual(code: int, held: int) -> str:
    """One of xterm's modified keys as any terminal sends it, or else as the kitty protocol does."""
    if 32 <= code < 127 and held <= SHIFT | ALT and chr(code) not in "[O":
        return "\x1b" * bool(held & ALT) + (chr(code).upper() if held & SHIFT else chr(code))
    return f"\x1b[{code + 32 * (65 <= code <= 90)};{held + 1}u"


class Parser(XTermParser):
    """Textual's drops the Alt of most keys, and turns some of them into the characters of a Mac's keyboard."""

    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[events.Key]:
        if other := OTHER_KEY.fullmatch(sequence):
            sequence = _usual(int(other[2]), int(other[1]) - 1)
        if not alt and not (len(sequence) == 2 and sequence[0] == "\x1b" and sequence[1] not in "[O"):
            yield from super()._sequence_to_key_events(sequence)
            return
        character = sequence[-1]
        for key in super()._sequence_to_key_events(character):
            if character in "bf":  # The prompt box moves by words on these names.
                yield events.Key("ctrl+left" if character == "b" else "ctrl+right", f"\x1b{character}")
            elif character < " " and character not in "\r\b\t":
                yield from (events.Key("escape", "\x1b"), key)
            else:
                yield events.Key(
                    f"alt+shift+{character.lower()}" if "A" <= character <= "Z" else f"alt+{key.key}", character
                )


class Driver(LinuxDriver):
    """Also asks for xterm's modified keys: without the kitty protocol, tmux and xterm tell Shift+Enter only so."""

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self.write("\x1b[>4;1m")

    def stop_application_mode(self) -> None:
        self.write("\x1b[>4m")
        super().stop_application_mode()

    def run_input_thread(self) -> None:
        parser, decode, patience = Parser(), codecs.getincrementaldecoder("utf-8")("replace").decode, 0.1
        # In keys that were typed before the terminal became raw, it has turned Enter into a line feed.
        early = bool(select.select([self.fileno], [], [], 0)[0])
        while not self.exit_event.is_set():
            text = ""
            if select.select([self.fileno], [], [], patience)[0]:
                try:
                    data = os.read(self.fileno, 4096)
                except OSError:
                    data = b""
                if not data:  # The terminal is gone, and a hang-up may never come.
                    self._loop.call_soon_threadsafe(self._app.exit)
                    return
                text, early = decode(data.replace(b"\n", b"\r") if early else data), False
            # A lone Esc is only known by the silence after it.
            patience = constants.ESCAPE_DELAY + 0.002 if "\x1b" in text else 0.1
            for message in (*(parser.feed(text) if text else ()), *parser.tick()):
                self.process_message(message)
