"""When an automation fires. Every moment here is in seconds since the epoch."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from laintas.core.protocol.errors import Exit, Failure

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def zone(name: str) -> ZoneInfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise Failure(f"{name[:80]!r} is not an IANA time zone, such as Europe/Berlin.", Exit.USAGE) from error


def local_zone(env: dict[str, str]) -> str:
    """Guessing would run things at the wrong hour, so a zone with no name has to be given."""
    import time

    name = (env.get("TZ", "").removeprefix(":") or os.path.realpath("/etc/localtime")).rpartition("zoneinfo/")[2]
    try:
        return zone(name).key
    except Failure:
        if not (env.get("TZ") or time.timezone or time.daylight):
            return "UTC"
        raise Failure("This computer's time zone has no IANA name. Give one with --timezone.", Exit.USAGE) from None


def next_firing(cron: str, timezone: str, after: float) -> float:
    """As Debian's cron: a fixed time that the clocks skip fires as they change, and one that they repeat fires once."""
    from cronsim import CronSim, CronSimError

    expression = SHORTHANDS.get(cron.lower(), cron)
    try:
        if len(expression.split()) != 5:
            raise CronSimError("it takes five fields: minute, hour, day of month, month and day of week")
        # In a repeated hour, the next time by the wall clock may be one that has already passed.
        moments = (one.timestamp() for one in CronSim(expression, datetime.fromtimestamp(after, zone(timezone))))
        return next(moment for moment in moments if moment > after)
    except (CronSimError, ValueError) as error:
        raise Failure(f"Cannot read the schedule {cron[:80]!r}: {str(error).lower()}.", Exit.USAGE) from error
    except StopIteration:
        raise Failure(f"The schedule {cron!r} never fires.", Exit.USAGE) from None


def moment(written: str, timezone: str) -> float:
    place = zone(timezone)
    try:
        given = datetime.fromisoformat(written.strip())
        if given.tzinfo:
            return given.astimezone(place).timestamp()
        first, second = given.replace(tzinfo=place), given.replace(tzinfo=place, fold=1)
        skipped = first.astimezone(UTC).astimezone(place).replace(tzinfo=None) != given
    except (ValueError, OverflowError) as error:
        raise Failure(f"Cannot read the time {written[:80]!r}. Write it as 2030-01-31 09:00.", Exit.USAGE) from error
    if skipped:
        raise Failure(f"{written} does not exist in {timezone}: the clocks skip it.", Exit.USAGE)
    if first.timestamp() != second.timestamp():
        ways = f"{first.isoformat()} or {second.isoformat()}"
        raise Failure(f"{written} comes twice in {timezone}. Say which: {ways}.", Exit.USAGE)
    return first.timestamp()


def written(when: float, timezone: str) -> str:
    return datetime.fromtimestamp(when, zone(timezone)).isoformat(timespec="seconds")
