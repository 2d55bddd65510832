"""Unified diffs of text."""

from rapidfuzz.distance import Indel

from laintas.core.files.text import readable

CONTEXT = 3


def unified(name: str, before: str, after: str) -> str:
    """Unlike `difflib`, this stays fast on large files with many repeated lines."""
    old, new = _lines(before), _lines(after)
    changes = [step for step in Indel.opcodes(old, new) if step.tag != "equal"]
    out = [f"--- a/{name}\n", f"+++ b/{name}\n"] if changes else []
    first = 0
    for last, change in enumerate(changes):
        if last + 1 < len(changes) and changes[last + 1].src_start - change.src_end <= 2 * CONTEXT:
            continue
        hunk, first = changes[first : last + 1], last + 1
        lead, trail = min(CONTEXT, hunk[0].src_start), min(CONTEXT, len(old) - change.src_end)
        at, new_at = hunk[0].src_start - lead, hunk[0].dest_start - lead
        out.append(f"@@ -{_span(at, change.src_end + trail)} +{_span(new_at, change.dest_end + trail)} @@\n")
        added: list[str] = []
        for step in hunk:
            if step.src_start > at:
                out += added + [f" {line}" for line in old[at : step.src_start]]
                added = []
            out += [f"-{line}" for line in old[step.src_start : step.src_end]]
            added += [f"+{line}" for line in new[step.dest_start : step.dest_end]]
            at = step.src_end
        out += added + [f" {line}" for line in old[at : at + trail]]
    return readable("".join(out))


def tally(diff: str) -> str:
    """Lines added and removed in one file's diff, as `+3 -1`."""
    marks = [line[:1] for line in diff.split("\n")[2:]]
    return f"+{marks.count('+')} -{marks.count('-')}"


def _lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [f"{line}\n" for line in whole] + ([f"{rest}\n\\ No newline at end of file\n"] if rest else [])


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
