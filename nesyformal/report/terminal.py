"""Colour and a progress line, for terminals only.

Workers are forked while progress is shown, so it ticks on a timer signal: a thread could hold a lock at
the fork, and timers are not inherited.
"""

import os
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Self, TextIO

_COLOURS = {"expected": "32", "unexpected": "1;31", "undecided": "1;33", "heading": "1", "label": "2"}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_QUIET_SECONDS, _TICK_SECONDS = 0.7, 0.2


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour(stream: TextIO) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR")


def paint(text: str, role: str) -> str:
    return f"\x1b[{_COLOURS[role]}m{text}\x1b[0m"


def plain(text: str, role: str) -> str:
    return text


def columns(stream: TextIO | None = None) -> int:
    stream = stream or sys.stdout
    return (is_terminal(stream) and os.get_terminal_size(stream.fileno()).columns) or 110


def wrapped(line: str, width: int, least_indent: int) -> Iterator[str]:
    """Broken at spaces, with the rest indented past its start. Colour codes take no room."""
    indent = max(len(line) - len(line.lstrip()) + 2, least_indent)
    row = ""
    for word in re.findall(r" *[^ ]+", line):
        if len(_COLOUR_CODE.sub("", row + word)) > width > 2 * indent and row:
            yield row
            row, word = " " * indent, word.lstrip()
        row += word
    yield row


class Progress:
    """While open, shows `activity` and the time so far on standard error, once the work proves long."""

    def __init__(self, activity: str):
        self.activity = activity
        self._started = monotonic()
        self._drawn = self._paused = False
        self._live = (
            hasattr(signal, "setitimer")
            and is_terminal(sys.stderr)
            and threading.current_thread() is threading.main_thread()
            and not any(signal.getitimer(signal.ITIMER_REAL))
        )

    def __enter__(self) -> Self:
        if self._live:
            self._previous = signal.signal(signal.SIGALRM, self._draw)
            signal.setitimer(signal.ITIMER_REAL, _QUIET_SECONDS, _TICK_SECONDS)
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, self._previous)
            self._live = False
        self._erase()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Makes room for other output."""
        self._paused = True
        self._erase()
        try:
            yield
        finally:
            self._paused = False

    def _draw(self, *_: object) -> None:
        if not self._paused:
            elapsed = monotonic() - self._started
            line = f"{'|/-'[int(elapsed / _TICK_SECONDS) % 3]} {self.activity}, {elapsed:.0f} s"
            with suppress(OSError):  # the terminal has gone
                self._write(line[: columns(sys.stderr) - 1] + "\x1b[K\r")
            self._drawn = True

    def _erase(self) -> None:
        if self._drawn:
            self._write("\x1b[K")
            self._drawn = False

    def _write(self, text: str) -> None:
        os.write(sys.stderr.fileno(), text.encode())  # the buffered stream is not reentrant
