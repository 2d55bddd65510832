"""Text from models, files and terminals, made safe to put on a screen."""

import re

# Control characters, and those that hide or reorder text. Joiners and variation selectors stay, for emoji.
HIDDEN = re.compile(
    "[\0-\b\v-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)
# In what is being approved, also anything that looks like nothing or like a plain space.
DECEPTIVE = re.compile(
    HIDDEN.pattern[:-1] + "\xa0\u034f\u115f\u1160\u1680\u2000-\u200d\u202f\u205f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)


def spelled(match: re.Match[str]) -> str:
    number = ord(match[0])
    return f"^{chr(number ^ 64)}" if number < 32 or number == 127 else f"<U+{number:04X}>"


def visible(text: str) -> str:
    """`text` with each character that would act or hide written out, as `^[` or `<U+202E>`."""
    return HIDDEN.sub(spelled, text)


def one_line(text: str, longest: int = 500) -> str:
    return visible(text[:longest].replace("\n", " ⏎ ").replace("\t", " "))
