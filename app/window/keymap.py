"""Every action that has a key. The keys, F1's list, the status bar's hints and the manual all come from here."""

from typing import Literal, NamedTuple


class Action(NamedTuple):
    id: str
    """What the `keys` setting calls it. Unless there is a `command`, `Actions` has a method of this name."""
    key: str
    help: str
    command: str = ""
    """The slash command that it runs."""
    in_terminal: Literal["", "always", "main"] = ""
    """Whether the key is taken from a focused terminal too: always, or unless a full-screen program is shown."""


ACTIONS = (
    Action("leave_terminal", "ctrl+backslash", "Move between the terminal and the prompt box", in_terminal="always"),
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
    Action("panels_up", "alt+pageup", "Scroll the tasks and the workflow's graph up"),
    Action("panels_down", "alt+pagedown", "Scroll the tasks and the workflow's graph down"),
    Action("next_tab", "ctrl+pagedown", "Show the next terminal", in_terminal="main"),
    Action("previous_tab", "ctrl+pageup", "Show the previous terminal", in_terminal="main"),
    Action("new_terminal", "alt+shift+t", "Open a new terminal", in_terminal="main"),
    Action(
        "move_aside", "ctrl+right_square_bracket", "Move term0's command to a terminal of its own", in_terminal="main"
    ),
    Action(
        "private", "alt+shift+p", "Hide the terminal from the agent and the log, or share it again", in_terminal="main"
    ),
    Action("scroll_up", "shift+pageup", "Scroll the terminal up", in_terminal="main"),
    Action("scroll_down", "shift+pagedown", "Scroll the terminal down", in_terminal="main"),
    Action("previous_command", "ctrl+shift+up", "Scroll to the previous command", in_terminal="main"),
    Action("next_command", "ctrl+shift+down", "Scroll to the next command", in_terminal="main"),
    Action("find", "alt+shift+f", "Search the terminal and its scrollback", in_terminal="main"),
    Action(
        "copy_output", "alt+shift+c", "Copy the output of the last command, or the one scrolled to", in_terminal="main"
    ),
    Action("split_down", "alt+shift+s", "Add a pane below", in_terminal="main"),
    Action("split_right", "alt+shift+v", "Add a pane to the right", in_terminal="main"),
    Action("next_pane", "alt+shift+n", "Go to the next pane", in_terminal="main"),
    Action("close_pane", "alt+shift+x", "Close the pane; its terminal goes on", in_terminal="main"),
    Action("zoom", "alt+shift+z", "Give the pane the whole window, or undo that", in_terminal="main"),
    Action("grow_terminal", "ctrl+shift+right", "Give the terminals more room"),
    Action("shrink_terminal", "ctrl+shift+left", "Give the transcript more room"),
    Action("mode", "shift+tab", "Switch to the next mode", command="/mode next"),
    Action("palette", "ctrl+p", "Search the commands and the terminals' actions"),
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


def _as_reported(key: str) -> str:
    """`Shift+Ctrl+]` under the name that Textual gives it."""
    *held, name = key.strip().lower().split("+")
    return "+".join(
        [*sorted(held), {sign: name for name, sign in SPELLING.items()}[name] if name in ("]", "\\") else name]
    )


class Keymap:
    def __init__(self, changes: dict[str, str]) -> None:
        self.changes = changes
        self.keys = {action.id: _as_reported(changes.get(action.id, action.key)) for action in ACTIONS}
        self.unknown = sorted(changes.keys() - self.keys.keys())
        by_precedence = sorted(ACTIONS, key=lambda action: action.id in changes)
        self.actions = {self.keys[action.id]: action for action in by_precedence}
        # Whatever is remapped, this key leaves a terminal.
        self.actions[ACTIONS[0].key] = ACTIONS[0]

    def label(self, action: str) -> str:
        return "".join(SPELLING.get(part, part.capitalize()) for part in self.keys[action].split("+"))

    def rows(self) -> list[list[str]]:
        return [*map(list, FIXED), *([self.label(action.id), action.help] for action in ACTIONS)]
