"""One command's reading of mail: its runner, its progress bar, its complaints and its status."""

import itertools
import os
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any, Self

from spamsvm.batch.runner import Runner
from spamsvm.cli.printing import complain, counted
from spamsvm.errors import SpamsvmError
from spamsvm.mail.account import Login
from spamsvm.mail.sources import STDIN, Input, Reader, listed_names

_QUIET_SECONDS = 0.5


class Job:
    """`flags` are the command's options, of which this takes those that it knows."""

    def __init__(self, flags: dict[str, Any]) -> None:
        self._flags = flags
        self.status = 0
        names = ("password_command", "oauth2_command", "ca_file", "timeout")
        login = Login(**{name: flags[name] for name in names if name in flags})
        reader = Reader(flags.get("text_column"), flags.get("label_column"), login, self._report)
        self.runner = Runner(reader, flags.get("jobs"), flags.get("scheduler"))
        self._bar: Any = None
        self._started, self._messages, self._bytes = time.monotonic(), 0, 0
        if os.isatty(2):
            self.runner.on_progress = self._advance

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        self.clear_bar()
        skipped = self.runner.reader.skipped
        if skipped["not mail"] and not failure:
            complain(f"skipped {counted(skipped['not mail'], 'file')}: empty, or not mail or text")

    def inputs(self) -> Iterable[Input]:
        named, listing = self._flags["inputs"], self._flags.get("files_from")
        if listing or self._flags.get("null"):
            separator = b"\0" if self._flags["null"] else b"\n"
            return itertools.chain(named, listed_names(listing or STDIN, separator))
        if not named and os.isatty(0):
            complain("reading a message from the keyboard; end it with Ctrl-D")
        return named or [STDIN]

    def clear_bar(self) -> None:
        """Before printing: the bar comes back with the next batch."""
        if self._bar is not None:
            self._bar.clear()

    def _report(self, error: SpamsvmError) -> None:
        self.clear_bar()
        complain(str(error))
        self.status = 2

    def _advance(self, messages: int, size: int) -> None:
        self._messages += messages
        self._bytes += size
        if self._bar is None and time.monotonic() - self._started > _QUIET_SECONDS:
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # no thread: training forks later
            self._bar = tqdm(
                total=self._total_bytes(),
                initial=self._bytes,
                unit="B",
                unit_scale=True,
                leave=False,
                file=sys.stderr,
            )
        elif self._bar is not None:
            self._bar.set_description_str(counted(self._messages, "message"), refresh=False)
            self._bar.update(size)

    def _total_bytes(self) -> int | None:
        """Unknown for pipes, lists, IMAP and gzip, whose bar then shows the rate alone."""
        flags = self._flags
        names: Sequence[str] = [
            *itertools.chain(*(flags.get(key, ()) for key in ("inputs", "ham", "spam"))),
            *filter(None, map(flags.get, ("data", "mailbox"))),
        ]
        if not names or any(name.endswith(".gz") or not os.path.exists(name) for name in names):
            return None
        inside = (
            f"{at}/{file}" for name in names for at, _, files in os.walk(name) for file in files
        )
        return sum(map(os.path.getsize, filter(os.path.isfile, itertools.chain(names, inside))))
