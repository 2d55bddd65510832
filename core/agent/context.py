"""The model's view of a thread. While the log only grows, each request extends the one before it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from laintas.core.agent.prompt import SYSTEM
from laintas.core.models.interface import Request, Said, UserSaid
from laintas.core.protocol.events import Attachment, Call, Event, Message, Result

if TYPE_CHECKING:
    from laintas.core.agent.thread import Thread

NO_RESULT = "No result was recorded: the call was cut off. It may or may not have run; check before repeating it."


def request(thread: "Thread") -> Request:
    from laintas.core.gate import tool  # Loads pydantic.

    return Request(SYSTEM, conversation(thread.events), tool.everyday())


def conversation(events: list[Event]) -> list[Said]:
    """One pass that gives every call exactly one result, straight after its reply and in its order."""
    said: list[Said] = []
    summary = next((event for event in reversed(events) if event["type"] == "compacted"), None)
    if summary:
        _say(said, _enclosed("summary", summary["summary"]))
        events = [event for event in events if event["seq"] > summary["upto"]]
    slots: dict[str, int] = {}
    for event in events:
        if event["type"] == "message":
            _say(said, _spoken(event), (one for one in event.get("attachments", []) if "blob" in one))
        elif event["type"] == "context":
            _say(said, _enclosed(event["key"], event["text"]))
        elif event["type"] == "reply" and (event["text"] or event["calls"]):
            said.append(event)
            slots = {call["id"]: len(said) + index for index, call in enumerate(event["calls"])}
            said += map(missing_result, event["calls"])
        elif event["type"] == "result" and event["call"] in slots:
            said[slots.pop(event["call"])] = event
    return said


def missing_result(call: Call) -> Result:
    return {
        "type": "result",
        "call": call["id"],
        "tool": call["name"],
        "subject": "",
        "ok": False,
        "text": NO_RESULT,
        "summary": "cut off",
        "ms": 0,
    }


def _say(said: list[Said], text: str, images: Iterable[Attachment] = ()) -> None:
    said.append(UserSaid(type="user", text=text, images=list(images)))


def _spoken(message: Message) -> str:
    parts = [
        _enclosed("attachment", f"name: {one['name']}\n{one['text']}")
        for one in message.get("attachments", [])
        if "text" in one
    ]
    if message.get("origin", "user") != "user":
        parts.append(f"[Sent by {message['origin']}, not by the user]")
    return "\n".join([*parts, message["text"]])


def _enclosed(tag: str, text: str) -> str:
    """`text` between tags that it cannot close early."""
    inside = text.replace(f"</{tag}", f"<\\/{tag}")
    return f"<{tag}>\n{inside}\n</{tag}>"
