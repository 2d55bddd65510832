"""Keys as the bytes that xterm sends for them."""

CURSOR = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
FUNCTION = {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
TILDE = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6} | dict(
    zip((f"f{number}" for number in range(5, 13)), (15, 17, 18, 19, 20, 21, 23, 24), strict=True)
)
PLAIN = {"enter": "\r", "tab": "\t", "escape": "\x1b", "backspace": "\x7f", "space": " "}
MODIFIERS = {"shift": 1, "alt": 2, "ctrl": 4}


def encode(key: str, character: str | None, *, application_cursor: bool) -> str:
    *held, name = key.split("+")
    bits = sum(MODIFIERS.get(modifier, 0) for modifier in held)
    if letter := CURSOR.get(name) or FUNCTION.get(name):
        if bits:
            return f"\x1b[1;{bits + 1}{letter}"
        return f"\x1bO{letter}" if application_cursor or name in FUNCTION else f"\x1b[{letter}"
    if name in TILDE:
        return f"\x1b[{TILDE[name]}{f';{bits + 1}' if bits else ''}~"
    if key == "shift+tab":
        return "\x1b[Z"
    text = PLAIN.get(name) or character or (name if len(name) == 1 else "")
    if "ctrl" in held and len(text) == 1 and text.isprintable():
        text = chr(ord(text.upper()) & 31)
    return "\x1b" * ("alt" in held) + text
