"""Each vendor's stream for a scripted step. Events and requests are held to the types in the vendor's own SDK."""

import json
from collections.abc import Iterable
from functools import cache
from itertools import count
from types import UnionType
from typing import Annotated, Literal, NotRequired, Required, Union, get_args, get_origin

import pydantic
import typing_extensions

from tests.support.site import events

NUMBERS = count(1)


@cache
def _fields(kind):
    return typing_extensions.get_type_hints(kind, include_extras=True)


def fault(value, kind, where="body"):
    """Why `value` is not of an SDK's request type, or None. Unlike pydantic, it allows no unknown field."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Required, NotRequired, Annotated):
        return fault(value, arguments[0], where)
    if origin in (Union, UnionType):
        faults = [fault(value, one, where) for one in arguments]
        return max(faults, key=lambda text: len(text.partition(" ")[0])) if all(faults) else None
    if typing_extensions.is_typeddict(kind) and isinstance(value, dict):
        fields = _fields(kind)
        missing = {name for name, one in fields.items() if get_origin(one) is Required} - value.keys()
        if odd := missing | (value.keys() - fields.keys()):
            return f"{where} lacks or should not have {sorted(odd)}"
        return next(filter(None, (fault(value[name], fields[name], f"{where}.{name}") for name in value)), None)
    if origin is dict:
        fits = isinstance(value, dict)
    elif origin is Literal:
        fits = value in arguments
    elif origin:
        if issubclass(origin, Iterable) and isinstance(value, list):
            return next(filter(None, (fault(one, arguments[0], f"{where}[]") for one in value)), None)
        fits = False
    else:
        fits = not typing_extensions.is_typeddict(kind) and isinstance(value, int | float if kind is float else kind)
    return None if fits else f"{where} is not {kind}"


def request_type(api):
    from anthropic.types.message_create_params import MessageCreateParamsStreaming
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

    return {
        "chat": CompletionCreateParamsStreaming,
        "responses": ResponseCreateParamsStreaming,
        "messages": MessageCreateParamsStreaming,
    }[api]


@cache
def _event_type(api):
    from anthropic.types import RawMessageStreamEvent
    from openai.types.chat import ChatCompletionChunk
    from openai.types.responses import ResponseStreamEvent

    kinds = {"chat": ChatCompletionChunk, "responses": ResponseStreamEvent, "messages": RawMessageStreamEvent}
    return pydantic.TypeAdapter(kinds[api])


def checked(api, items):
    for item in items:
        _event_type(api).validate_python(item, strict=True)
    return items


def chunk(finish=None, **delta):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    return {"id": "r", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": choices}


def fragment(name=None, arguments="", **more):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **more}])


def chat(text="", calls=(), reasoning="", stop=""):
    items = [chunk(role="assistant"), *[chunk(reasoning_content=reasoning)] * bool(reasoning), chunk(content=text)]
    for index, (name, arguments) in enumerate(calls):
        items += [fragment(name, index=index, id=f"call_{next(NUMBERS)}"), fragment(None, arguments, index=index)]
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    last = chunk() | {"choices": [], "usage": usage | {"prompt_tokens_details": {"cached_tokens": 600}}}
    return checked("chat", [*items, chunk(stop or ("tool_calls" if calls else "stop")), last])


def responses(text="", calls=(), reasoning="", stop=""):
    output, items = [], []

    def add(item, delta_type, delta, **more):
        item, place = item | {"id": f"item_{next(NUMBERS)}"}, {"output_index": len(output)}
        items.append({"type": "response.output_item.added", "item": item, **place})
        items.append({"type": f"response.{delta_type}.delta", "delta": delta, "item_id": item["id"], **place, **more})
        items.append({"type": "response.output_item.done", "item": item, **place})
        output.append(item)

    if reasoning:
        summary = [{"type": "summary_text", "text": reasoning}]
        item = {"type": "reasoning", "summary": summary, "encrypted_content": f"sealed:{reasoning}"}
        add(item, "reasoning_summary_text", reasoning, summary_index=0)
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        item = {"type": "message", "role": "assistant", "status": "completed", "content": content}
        phase = "commentary" if calls else "final_answer"
        add(item | {"phase": phase}, "output_text", text, content_index=0, logprobs=[])
    for name, arguments in calls:
        item = {"type": "function_call", "call_id": f"call_{next(NUMBERS)}", "name": name, "arguments": arguments}
        add(item, "function_call_arguments", arguments)
    usage = {
        "input_tokens": 1000,
        "input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 0},
        "output_tokens": 100,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": 1100,
    }
    response = {"id": "r", "object": "response", "created_at": 1.0, "model": "m", "output": output, "usage": usage}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    response["incomplete_details"] = {"reason": "max_output_tokens"} if stop else None
    items.append({"type": "response.incomplete" if stop else "response.completed", "response": response})
    return checked("responses", [item | {"sequence_number": number} for number, item in enumerate(items)])


def messages(text="", calls=(), reasoning="", stop=""):
    blocks = []
    if reasoning:
        deltas = {"type": "thinking_delta", "thinking": reasoning}, {"type": "signature_delta", "signature": "signed"}
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, *deltas))
    if text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": text}))
    for name, arguments in calls:
        deltas = ({"type": "input_json_delta", "partial_json": part} for part in (arguments[:3], arguments[3:]))
        blocks.append(({"type": "tool_use", "id": f"toolu_{next(NUMBERS)}", "name": name, "input": {}}, *deltas))
    usage = {"input_tokens": 400, "cache_read_input_tokens": 600, "output_tokens": 1}
    opening = {"id": "r", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    items = [{"type": "message_start", "message": opening}]
    for index, (block, *deltas) in enumerate(blocks):
        items.append({"type": "content_block_start", "index": index, "content_block": block})
        items += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        items.append({"type": "content_block_stop", "index": index})
    reason = {"length": "max_tokens"}.get(stop, stop) or ("tool_use" if calls else "end_turn")
    items.append({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 100}})
    return checked("messages", [*items, {"type": "message_stop"}])


STREAMS = {"chat": chat, "responses": responses, "messages": messages}
PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}


def stream(api, *arguments, **more):
    items = STREAMS[api](*arguments, **more)
    return events([*items, "[DONE]"]) if api == "chat" else events(items, named=True)


def reading(*names):
    return [("fs_read", json.dumps({"path": name})) for name in names]
