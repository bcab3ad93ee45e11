"""Fixtures for the end-to-end tests, which drive the built program as a user would."""

import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import pytest
from safetensors.numpy import save_file

ROOT = Path(__file__).resolve().parents[2]
Run = Callable[..., subprocess.CompletedProcess[str]]

# At the level "info" the layer announces itself, with the checks that it has turned on.
LAYER_SETTINGS = """\
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
khronos_validation.report_flags = error,warn,perf,info
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.log_filename = stdout
"""


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--build", default="build", help="the folder of the program to test")


def pytest_itemcollected(item: pytest.Item) -> None:
    if "capped" in getattr(item, "fixturenames", ()):
        item.add_marker("unsanitized")


@pytest.fixture(scope="session")
def root() -> Path:
    """The top of the source tree."""
    return ROOT


@pytest.fixture(scope="session")
def program(pytestconfig: pytest.Config) -> Path:
    return ROOT / str(pytestconfig.getoption("build")) / "ulpine"


@pytest.fixture(scope="session")
def shared() -> Path:
    """Other people's specification and kernels, which are not part of the project."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder


def runner(command: list[str], folder: Path, settings: dict[str, str]) -> Run:
    def run(
        *arguments: object, stdin: str = "", env: dict[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*command, *map(str, arguments)],
            input=stdin,
            env=os.environ | settings | (env or {}),
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


@pytest.fixture
def ulpine(program: Path, tmp_path: Path) -> Run:
    """Runs the program in an empty folder; `env` adds to the environment."""
    return runner([str(program)], tmp_path, {})


@pytest.fixture
def python(tmp_path: Path) -> Run:
    """The same for a Python that can import the package from the build tree."""
    return runner([sys.executable], tmp_path, {"PYTHONPATH": str(ROOT / "build" / "python")})


@pytest.fixture
def python_ulpine(python: Run) -> Run:
    """The same for `python -m ulpine`."""
    return partial(python, "-m", "ulpine")


@pytest.fixture
def capped(program: Path, tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs the program with 256 MiB of memory and 10 s of CPU time."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (2**28, 2**28))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    def run(*arguments: object, stdin: IO[bytes] | None = None) -> subprocess.CompletedProcess[str]:
        command = [str(program), *map(str, arguments)]
        return subprocess.run(
            command,
            stdin=stdin,
            cwd=tmp_path,
            preexec_fn=cap,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


@pytest.fixture
def add_kernel(tmp_path: Path) -> Callable[..., str]:
    """Writes a right add_f32 as `name`, with `head` above it and `then` at the end of its body."""

    def write(name: str = "add.c", *, head: str = "", then: str = "") -> str:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(
            f"#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n{head}\n"
            "void add_f32(const float* a, const float* b, float* y, size_t n) {\n"
            f"  for (size_t i = 0; i < n; ++i) y[i] = a[i] + b[i];\n  {then}\n}}\n"
        )
        return name

    return write


@pytest.fixture
def shell(program: Path, tmp_path: Path) -> Run:
    """Runs a line of bash in an empty folder, with the program on its PATH."""
    path = {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}
    return runner(["bash", "-o", "pipefail", "-c"], tmp_path, path)


@pytest.fixture
def validation_layers(tmp_path: Path) -> dict[str, str]:
    """The environment that turns on Vulkan's validation layers, with synchronisation checks."""
    settings = tmp_path / "vk_layer_settings.txt"
    settings.write_text(LAYER_SETTINGS)
    return {
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_LAYER_SETTINGS_PATH": str(settings),
    }


@pytest.fixture
def save_replay(tmp_path: Path) -> Callable[..., Path]:
    """Writes a replay file of one f32 call; `changes` are to the call's keys."""

    def save(
        target: str, op: str, sizes: dict[str, int], tensors: dict[str, Any], **changes: object
    ) -> Path:
        call = {"op": op, "type": "f32", "sizes": sizes, "scalars": {}}
        call |= {"family": "by hand", "inputs": "any"}
        layout = {"fence": "none", "shift": 0, "poison": 0, "constant": False}
        header = {"format": 1, "target": target, "profile": "ieee", "rounds": 1}
        path = tmp_path / "replay.safetensors"
        steps = [call | layout | changes]
        save_file(tensors, path, {"ulpine.replay": json.dumps(header | {"steps": steps})})
        return path

    return save
