"""Writing to the terminal. Text from mail and file names stays text on one line."""

import contextlib
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

# Controls, line separators, direction overrides, and the bytes of a name that is not UTF-8.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape(text: str) -> str:
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(*lines: str) -> None:
    write_lines(map(escape, lines))


def write_lines(lines: Iterable[str]) -> None:
    """For lines that are safe already. Flushed, so that a pipeline gets its answers at once."""
    if sys.stdout is None:
        raise BrokenPipeError
    sys.stdout.write("".join([f"{line}\n" for line in lines]))
    sys.stdout.flush()


def say_json(*records: Any) -> None:
    import json

    write_lines(map(json.dumps, records))


def complain(message: str) -> None:
    with contextlib.suppress(OSError, AttributeError):  # nowhere is left to report that
        sys.stderr.write(f"spamsvm: {escape(message)}\n")
        sys.stderr.flush()


def say_table(rows: Sequence[Sequence[str]], left: int = 1) -> None:
    """Indented columns; the first `left` of them are aligned left and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = enumerate(zip(row, widths, strict=True))
        padded = [
            cell.ljust(width) if at < left else cell.rjust(width) for at, (cell, width) in cells
        ]
        say(f"  {'  '.join(padded)}".rstrip())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
