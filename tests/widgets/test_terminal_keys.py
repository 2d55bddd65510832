import pytest

from laintas.app.window.keyboard import Parser
from laintas.widgets.terminal_keys import encode


def passed_on(typed, modes=(), **protocols):
    return "".join(encode(key.key, key.character, modes, **protocols) for key in Parser().feed(typed))


def test_every_key_of_an_xterm_reaches_the_program_as_it_was_sent():
    singles = [chr(code) for code in range(128) if code != 27] + ["é", "中"]
    keys = [*singles, *(f"\x1b{one}" for one in singles if one not in "[O"), "\x1b[Z", "\x1bOP", "\x1b[24~", "\x1b[3~"]
    keys += [f"\x1b[1;{held}{letter}" for held in range(2, 9) for letter in "ABCDHF"] + ["\x1b[A", "\x1b[5;5~"]
    assert [key for key in keys if passed_on(key) != key] == []


@pytest.mark.parametrize(
    ("typed", "protocols", "sent"),
    [
        ("\x1b[13;2u", {}, "\r"),
        ("\x1b[13;2u", {"keyboard": 1}, "\x1b[13;2u"),
        ("\x1b[27;2;13~", {"keyboard": 1}, "\x1b[13;2u"),
        ("\x1b[13;2u", {"other_keys": 2}, "\x1b[27;2;13~"),
        ("\x1b[27;3;98~\x1b[27;4;80~\x1b[27;2;32~\x1b[27;6;65~", {}, "\x1bb\x1bP \x01"),
        ("\x03", {"keyboard": 1}, "\x1b[99;5u"),
        ("A\r", {"keyboard": 1}, "A\r"),
        ("\x1b[99;5u\x1b[93;5u\x1b[32;5u\x1b[27u", {}, "\x03\x1d\0\x1b"),
        ("\x1b[46;3u\x1b[127;3u\x1b[97;2;65u\x1b[57441;2u", {}, "\x1b.\x1b\x7fA"),
        ("\x1b[A", {"modes": [1]}, "\x1bOA"),
    ],
)
def test_keys_are_translated_between_keyboard_protocols(typed, protocols, sent):
    assert passed_on(typed, **protocols) == sent
