"""Reading the outer terminal's keys without losing any that a program in a pane may want."""

import codecs
import os
import re
import select
from collections.abc import Iterable

from textual import constants, events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

OTHER_KEY = re.compile(r"\x1b\[27;(\d+);(\d+)~")


class Parser(XTermParser):
    """Textual's drops the Alt of most keys, and turns some of them into the characters of a Mac's keyboard."""

    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[events.Key]:
        if other := OTHER_KEY.fullmatch(sequence):
            sequence = f"\x1b[{other[2]};{other[1]}u"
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
    def run_input_thread(self) -> None:
        parser, decode, patience = Parser(), codecs.getincrementaldecoder("utf-8")("replace").decode, 0.1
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
                text = decode(data)
            # A lone Esc is only known by the silence after it.
            patience = constants.ESCAPE_DELAY + 0.002 if "\x1b" in text else 0.1
            for message in (*(parser.feed(text) if text else ()), *parser.tick()):
                self.process_message(message)
