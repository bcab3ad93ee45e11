"""The compiled program, which the package brings."""

import os
import sys
from pathlib import Path

PROGRAM = Path(__file__).parent / "bin" / "ulpine"


def environment() -> dict[str, str]:
    """Makes the program use this Python for its workers, unless the user has named another."""
    return {"ULPINE_PYTHON": sys.executable, **os.environ}
