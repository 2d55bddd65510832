"""A scripted model that plays several agents at once."""

from tests.support.model import say


def cast(model, parts):
    """`parts` maps a cue to its steps. A request gets the next step of the last cue that a message holds.

    Returns, by cue, the latest request of that part.
    """
    latest = {}

    def respond(request):
        messages = request["messages"]
        for at in reversed(range(len(messages))):
            text = str(messages[at]["content"]).strip() if messages[at]["role"] == "user" else ""
            if cue := next((cue for cue in parts if cue in text and not text.startswith("<")), None):
                latest[cue] = request
                done = sum(one["role"] == "assistant" for one in messages[at:])
                step = parts[cue][min(done, len(parts[cue]) - 1)]
                return step(request) if callable(step) else step
        return say(f"No part fits {messages[-1]}", status=400)

    model.respond = respond
    return latest


def results(request):
    return [one["content"] for one in request["messages"] if one["role"] == "tool"]


def told(request):
    return "\n".join(str(one["content"]) for one in request["messages"])
