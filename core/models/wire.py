"""Carrying one request to a server, and its streamed reply back."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing

import httpx
from httpx_sse import EventSource

from laintas.core.models import connections
from laintas.core.models.apis.exchange import Exchange
from laintas.core.models.endpoint import LARGEST_ANSWER, Endpoint
from laintas.core.models.interface import ModelFailure
from laintas.core.models.refusals import Interrupted, Refusal

TIMEOUT = httpx.Timeout(None, connect=8)
# Reading a long prompt on a laptop, or reasoning in silence, takes far longer than a gap between tokens.
SLOW_START = 5
# After the reason to stop comes the usage, and after the last event the end that lets the connection be reused.
USAGE_SECONDS, END_SECONDS = 5.0, 0.25
EVENTS_BETWEEN_BREATHS = 50


def unreachable(endpoint: Endpoint, error: Exception) -> Interrupted:
    return Interrupted(f"Cannot reach {endpoint.url}: {connections.describe(error)}", reached=False)


async def carry(endpoint: Endpoint, exchange: Exchange, content: bytes, stall: float) -> None:
    """Return once `exchange` has a whole reply."""
    problem = "was cut off"
    try:
        async with (
            asyncio.timeout(stall * SLOW_START) as deadline,
            endpoint.send("POST", exchange.path, content=content, timeout=TIMEOUT) as response,
        ):
            if not response.is_success:
                raise await endpoint.refusal(response)
            await _follow(response, exchange, deadline, stall)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
        raise unreachable(endpoint, error) from error
    except TimeoutError:
        problem = "stalled"
    except httpx.HTTPError:
        pass
    except Refusal as refusal:
        refusal.body = endpoint.without_key(refusal.body)
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        problem = "was cut off, or is not in the form of its API"
    if not exchange.stop:
        raise Interrupted(f"The reply from {endpoint.url} {problem}")


async def _follow(response: httpx.Response, exchange: Exchange, deadline: asyncio.Timeout, stall: float) -> None:
    loop, count = asyncio.get_running_loop(), 0
    async with aclosing(_payloads(response)) as payloads:
        async for payload in payloads:
            if payload == "[DONE]":
                exchange.ended = True
            elif payload.strip() and not exchange.ended:
                exchange.take(json.loads(payload))
            if exchange.ended or exchange.stop:
                patience = END_SECONDS if exchange.ended else USAGE_SECONDS
            else:
                patience = stall if exchange.steady else stall * SLOW_START
            deadline.reschedule(loop.time() + patience)
            if (count := count + 1) % EVENTS_BETWEEN_BREATHS == 0:
                await asyncio.sleep(0)  # A burst that is already buffered would otherwise hold the loop.


async def _payloads(response: httpx.Response) -> AsyncGenerator[str, None]:
    kind = response.headers.get("content-type", "")
    if "html" in kind:
        raise ModelFailure(f"{response.url} is a web page, not a model's API. The URL usually ends in /v1.")
    if "ndjson" in kind:
        rest = b""
        # Not `aiter_lines`, which also splits at characters that JSON leaves unescaped.
        async for piece in response.aiter_bytes():
            *lines, rest = (rest + piece).split(b"\n")
            for line in lines:
                yield line.decode(errors="replace")
        yield rest.decode(errors="replace")
    elif "json" in kind:  # A server that does not stream.
        yield (await connections.read(response, LARGEST_ANSWER)).decode(errors="replace")
    else:
        response.headers["content-type"] = "text/event-stream"
        async with aclosing(EventSource(response).aiter_sse()) as events:
            async for event in events:
                yield event.data
