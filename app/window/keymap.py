"""Every action that has a key. The keys, F1's list, the status bar's hints and the manual all come from here."""

from typing import NamedTuple


class Action(NamedTuple):
    id: str
    """What the `keys` setting calls it. Unless there is a `command`, `Actions` has a method of this name."""
    key: str
    help: str
    command: str = ""
    """The slash command that it runs."""
    in_terminal: bool = False
    """Whether the key is taken from a focused terminal too."""


ACTIONS = (
    Action("leave_terminal", "ctrl+backslash", "Move between the terminal and the prompt box", in_terminal=True),
    Action("approve", "ctrl+y", "Approve the card, from an empty prompt box"),
    Action("reject", "ctrl+n", "Reject the card, from an empty prompt box"),
    Action("approvals", "ctrl+g", "Focus the approvals: ← → and Enter answer, ↑ ↓ change card"),
    Action("escape", "escape", "Stop the model; again, interrupt the tool"),
    Action("cancel", "ctrl+c", "Clear the box; twice, quit"),
    Action("flip_route", "ctrl+t", "Send this line the other way: shell or agent"),
    Action("resend", "ctrl+o", "Send the last line again, the other way"),
    Action("history", "ctrl+r", "Search earlier lines"),
    Action("transcript", "ctrl+b", "Focus the transcript: ↑ ↓ choose a step, Enter opens it"),
    Action("page_up", "pageup", "Scroll the card or the transcript up"),
    Action("page_down", "pagedown", "Scroll the card or the transcript down"),
    Action("next_tab", "ctrl+pagedown", "Show the next terminal"),
    Action("previous_tab", "ctrl+pageup", "Show the previous terminal"),
    Action("grow_terminal", "ctrl+shift+right", "Give the terminals more room"),
    Action("shrink_terminal", "ctrl+shift+left", "Give the transcript more room"),
    Action("mode", "shift+tab", "Switch to the next mode", command="/mode next"),
    Action("palette", "ctrl+p", "Search the commands"),
    Action("help", "f1", "List the keys"),
)
FIXED = (
    ("Enter", "Send the line"),
    ("^J", "New line; also Shift+Enter where the terminal tells it apart"),
    ("Tab", "Complete a command, a program, a path or an @file"),
    ("↑ ↓", "Earlier lines that start with what is typed"),
    ("! ?", "As the first character: force the shell, or the agent"),
    ("Drag", "Select and copy text, or move a divider"),
)
SPELLING = {
    "backslash": "\\",
    "right_square_bracket": "]",
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "left": "←",
    "right": "→",
    "up": "↑",
    "down": "↓",
    "ctrl": "^",
    "shift": "⇧",
    "alt": "Alt+",
}


class Keymap:
    def __init__(self, changes: dict[str, str]) -> None:
        self.changes = changes
        self.keys = {action.id: changes.get(action.id, action.key).lower() for action in ACTIONS}
        by_precedence = sorted(ACTIONS, key=lambda action: action.id in changes)
        self.actions = {self.keys[action.id]: action for action in by_precedence}
        # Whatever is remapped, this key leaves a terminal.
        self.actions[ACTIONS[0].key] = ACTIONS[0]

    def label(self, action: str) -> str:
        return "".join(SPELLING.get(part, part.capitalize()) for part in self.keys[action].split("+"))

    def rows(self) -> list[list[str]]:
        return [*map(list, FIXED), *([self.label(action.id), action.help] for action in ACTIONS)]
