"""What a test runner may set for every check, and hear of each."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ulpine import _native

Effort = Literal["quick", "normal", "thorough"]
_SECONDS_BETWEEN_LINES = 15


class Margin(NamedTuple):
    op: str
    type: str
    verdict: str
    of_limit: float
    resolution: float | None


def _to_standard_error(text: str) -> None:
    if sys.stderr is not None:
        print(text, end="", file=sys.stderr, flush=True)


@dataclass
class Session:
    """The first three are the defaults of `check`."""

    effort: Effort = "normal"
    seed: int = _native.default_seed
    failures: str | None = None
    record: Callable[[Margin], None] = lambda margin: None
    say: Callable[[str], None] = _to_standard_error


current = Session()


class Progress:
    """A line now and then, once a check has taken long."""

    def __init__(self) -> None:
        self._start = self._last = time.monotonic()

    def __call__(self, what: str, done: float) -> None:
        if (now := time.monotonic()) - self._last >= _SECONDS_BETWEEN_LINES:
            self._last = now
            current.say(
                f"ulpine: {what}: {done:.0%} of its cases after {now - self._start:.0f} s\n"
            )
