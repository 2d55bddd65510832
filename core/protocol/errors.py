"""Failures that cross the protocol. An error's code is also the command line's exit code."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    ERROR = 1
    USAGE = 2
    REFUSED = 3
    NOT_FOUND = 4
    CONFLICT = 5
    NEEDED_APPROVAL = 6
    TURN_FAILED = 7


class Failure(Exception):
    """Something that the user is told in one line: what happened, to which thing, and what to do next."""

    def __init__(self, message: str, code: int = Exit.ERROR) -> None:
        super().__init__(message)
        self.code = code
