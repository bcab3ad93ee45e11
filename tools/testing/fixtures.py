"""Fixtures for the end-to-end tests, which drive the built program as a user would."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def root() -> Path:
    """The top of the source tree."""
    return ROOT


@pytest.fixture(scope="session")
def program() -> Path:
    return ROOT / "build" / "ulpine"


@pytest.fixture(scope="session")
def shared() -> Path:
    """Other people's specification and kernels, which are not part of the project."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


@pytest.fixture
def ulpine(program: Path, tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs the program in an empty folder; `env` adds to the environment."""

    def run(
        *arguments: object, stdin: str = "", env: dict[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [program, *map(str, arguments)],
            input=stdin,
            env=os.environ | (env or {}),
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )

    return run
