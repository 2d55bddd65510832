"""Giving a handler what its parameters ask for."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

from laintas.core.protocol.errors import Failure

Bound = Callable[[object, Mapping[str, Any]], object]


def bound(handler: Callable[..., object], whole: str, names: Collection[str]) -> Bound:
    """A parameter with one of `names` gets that field, `**more` gets them all, and the first other gets the whole.

    The result takes the whole and the fields. `whole` is what a message calls it.
    """
    parameters = inspect.signature(function(handler)).parameters.values()
    takes_all = any(one.kind is one.VAR_KEYWORD for one in parameters)
    asked = [one for one in parameters if one.kind is not one.VAR_KEYWORD]
    others = [one for one in asked if one.name not in names]
    first = others.pop(0) if others else None
    if unmet := [one.name for one in others if one.default is one.empty and one.kind is not one.VAR_POSITIONAL]:
        raise Failure(
            f"Laintas has nothing for {unmet[0]} in {getattr(handler, '__name__', 'a handler')}(). "
            f"It may take {whole}, and any of these by name: {', '.join(names)}."
        )

    def call(given: object, fields: Mapping[str, Any]) -> object:
        values = {one.name: fields.get(one.name, None if one.default is one.empty else one.default) for one in asked}
        if first:
            values[first.name] = given
        placed = [
            values[one.name]
            for one in asked
            if one.kind is not one.KEYWORD_ONLY and (one.kind is not one.VAR_POSITIONAL or one is first)
        ]
        named = {one.name: values[one.name] for one in asked if one.kind is one.KEYWORD_ONLY}
        rest = {name: value for name, value in fields.items() if name not in values}
        return handler(*placed, **named, **(rest if takes_all else {}))

    return call


def function(handler: Callable[..., object]) -> Callable[..., object]:
    if not callable(handler):
        raise Failure(f"{handler!r} is not a function. Give the name, then the function, then a description.")
    return handler
