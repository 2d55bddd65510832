"""What the core tells a window about everything but its thread and its terminals' screens."""

from typing import Literal, NotRequired, TypedDict

from laintas.core.protocol.events import Card
from laintas.core.protocol.terminal import Tab
from laintas.core.protocol.views import Choice, Tone, View

Route = Literal["shell", "agent", "slash", "unsure"]


class Badge(TypedDict):
    """A few words of status, above the transcript or in the status bar."""

    place: Literal["header", "bar"]
    order: int
    text: str
    tone: Tone
    command: NotRequired[str]
    """The slash command that a click on it runs."""


class Panel(TypedDict):
    """A live view under the transcript, such as a checklist."""

    title: str
    view: View


class WindowState(TypedDict):
    """Sent whole, as `window.state`, whenever any of it changes."""

    window: str
    thread: str
    theme: str
    keys: dict[str, str]
    running: bool
    activity: str
    tabs: list[Tab]
    cards: list[Card]
    badges: list[Badge]
    panels: list[Panel]


class Question(TypedDict):
    """Sent as `window.question` by a command that needs an answer: one of `choices`, or else typed text."""

    title: str
    id: NotRequired[str]
    view: NotRequired[View]
    choices: NotRequired[list[Choice]]
    default: NotRequired[str]
    secret: NotRequired[bool]
    multiline: NotRequired[bool]


class Completion(TypedDict):
    text: str
    """Replaces the line from `start` to the cursor."""
    start: int
    label: str
    detail: str


class Submitted(TypedDict):
    route: Route
    held: NotRequired[str]
    """Why nothing was done. The line stays in the box."""
    view: NotRequired[View]
    """A picker to open."""
