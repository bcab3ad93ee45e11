"""The compiled program, which the package brings."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ulpine._native import InputError

PROGRAM = Path(__file__).parent / "bin" / "ulpine"


def environment() -> dict[str, str]:
    """Makes the program use this Python for its workers, unless the user has named another."""
    return {"ULPINE_PYTHON": sys.executable, **os.environ}


def reserve_outputs(arguments: Sequence[str]) -> None:
    """Applies the program's rule to the outputs of a command that it will not run as it stands.

    Earlier outputs are removed, and a place that may not be written is refused.
    """
    command = [str(PROGRAM), "--reserve", *arguments]
    done = subprocess.run(command, capture_output=True, errors="replace", check=False)
    if done.returncode != 0:
        raise InputError(done.stderr.strip().removeprefix("ulpine: "))
