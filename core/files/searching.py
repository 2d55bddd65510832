"""Searching files for a pattern. Run as a program of its own, because a regular expression cannot be stopped."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from laintas.core.files.text import open_regular
from laintas.core.protocol.errors import Failure
from laintas.core.secrets.cutting import after_cut, before_cut

BLOCK = 2**22
LONGEST_LINE = 300


def matches(pattern: re.Pattern[str], path: Path) -> Iterator[tuple[int, str]]:
    """The number and text of each matching line. A binary or unreadable file has none."""
    try:
        with open(open_regular(path, exactly=True), encoding="utf-8-sig", errors="replace") as file:
            number = 1
            while (block := file.read(BLOCK) + file.readline(BLOCK)) and "\0" not in block[:8192]:
                at = 0
                while at < len(block) and (match := pattern.search(block, at)):
                    start = block.rfind("\n", 0, match.start()) + 1
                    end = block.find("\n", match.start()) + 1 or len(block)
                    if start == len(block):
                        break
                    number += block.count("\n", at, start)
                    shown = max(start, match.start() - LONGEST_LINE // 2) if end - start > LONGEST_LINE else start
                    line = block[shown : min(end, shown + LONGEST_LINE)].rstrip("\n")
                    line = before_cut(line) if shown + LONGEST_LINE < end - 1 else line
                    yield number, after_cut(line) if shown > start else line
                    number, at = number + 1, end
                number += block.count("\n", at)
    except (OSError, Failure):
        return


def main() -> None:
    job = json.load(sys.stdin)
    pattern, found = re.compile(job["pattern"], re.MULTILINE), []
    for index, path in enumerate(job["files"]):
        for number, line in matches(pattern, Path(path)):
            found.append((index, number, line))
            if len(found) > job["limit"]:
                json.dump(found, sys.stdout)
                return
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
