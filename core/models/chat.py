"""The Chat Completions API."""

import json
import os
from typing import Any

import httpx
from httpx_sse import EventSource, SSEError

from laintas.core.models.backends import Backend
from laintas.core.models.interface import Listener, ModelFailure, Request, Said
from laintas.core.protocol.events import Call, Reply
from laintas.core.server.computer import Computer

TLS = httpx.create_ssl_context()


class Connections:
    def __init__(self, computer: Computer) -> None:
        self.http = httpx.AsyncClient(verify=TLS, timeout=httpx.Timeout(300, connect=10), trust_env=False)


class ChatModel:
    context_window = 128_000

    def __init__(self, backend: Backend, connections: Connections) -> None:
        self.name = backend.model
        self._backend = backend
        self._http = connections.http

    def body(self, request: Request) -> bytes:
        body = {
            "model": self.name,
            "stream": True,
            "tools": [{"type": "function", "function": vars(tool)} for tool in request.tools],
            "messages": [{"role": "system", "content": request.system}, *map(_message, request.messages)],
        }
        return json.dumps(body, separators=(",", ":")).encode()

    async def respond(self, request: Request, listener: Listener) -> Reply:
        backend, content = self._backend, self.body(request)
        headers = {"content-type": "application/json"}
        if backend.key:
            headers["authorization"] = f"Bearer {backend.key}"
        try:
            async with self._http.stream(
                "POST", f"{backend.url}/chat/completions", content=content, headers=headers
            ) as response:
                if not response.is_success:
                    said = " ".join((await response.aread()).decode(errors="replace").split())[:300]
                    raise ModelFailure(f"{backend.url} answered {response.status_code}: {said}")
                return await self._assemble(EventSource(response), listener)
        except (httpx.HTTPError, httpx.InvalidURL, SSEError, ValueError) as error:
            raise ModelFailure(f"No reply from {backend.url}: {error or type(error).__name__}.") from error

    async def _assemble(self, source: EventSource, listener: Listener) -> Reply:
        text, finish = [], None
        calls: dict[int, Call] = {}
        async for event in source.aiter_sse():
            for choice in [] if event.data == "[DONE]" else event.json().get("choices", []):
                delta, finish = choice.get("delta", {}), choice.get("finish_reason") or finish
                if piece := delta.get("content"):
                    text.append(piece)
                    listener.delta(piece)
                for part in delta.get("tool_calls") or []:
                    fresh: Call = {"id": part.get("id") or os.urandom(6).hex(), "name": "", "arguments": ""}
                    call = calls.setdefault(part.get("index", 0), fresh)
                    call["name"] += part["function"].get("name") or ""
                    call["arguments"] += part["function"].get("arguments") or ""
        if finish is None:
            raise ModelFailure(f"The reply from {self._backend.url} was cut off.")
        made = [] if finish == "length" else list(calls.values())
        stop = "length" if finish == "length" else "calls" if made else "end"
        return {"type": "reply", "text": "".join(text), "calls": made, "stop": stop, "model": self.name}


def _message(said: Said) -> dict[str, Any]:
    if said["type"] == "user":
        return {"role": "user", "content": said["text"]}
    if said["type"] == "result":
        return {"role": "tool", "tool_call_id": said["call"], "content": said["text"]}
    calls = [
        {
            "id": call["id"],
            "type": "function",
            "function": {"name": call["name"], "arguments": call["arguments"]},
        }
        for call in said["calls"]
    ]
    return {"role": "assistant", "content": said["text"]} | ({"tool_calls": calls} if calls else {})
