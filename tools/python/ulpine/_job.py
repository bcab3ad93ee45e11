"""A command line with its files, which a machine that shares no disk with this one can run."""

import os
import re
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ulpine._native import InputError
from ulpine._program import PROGRAM, environment

MOST_BYTES = 256 * 10**6
REPORT = "part.json"
FAILURES = "failures"
# The shard of a worker that is killed must not keep the device busy.
_ENDS_WITH_US = ["setpriv", "--pdeathsig", "KILL"]


@dataclass(frozen=True)
class Part:
    """What one shard left. It has no REPORT if it could not be run."""

    status: int
    errors: str
    files: dict[str, bytes]


@dataclass(frozen=True)
class Job:
    arguments: Sequence[str]
    folder: Path
    files: dict[Path, bytes]  # By absolute path.

    def run(self, shard: str, scratch: str) -> Part:
        """Lays the files out as they were, so that targets keep their names in the report."""
        with tempfile.TemporaryDirectory(dir=scratch) as root:
            copy, out = Path(root, "copy"), Path(root, "out")
            for path, contents in self.files.items():
                write(copy.joinpath(*path.parts[1:]), contents)
            folder = copy.joinpath(*self.folder.parts[1:])
            folder.mkdir(parents=True, exist_ok=True)
            command, *rest = self.arguments
            certifying = command == "certify"
            outputs: list[str | Path] = (
                ["--out", out]
                if certifying
                else ["--json", out / REPORT, "--failures", out / FAILURES]
            )
            done = subprocess.run(
                [*_ENDS_WITH_US, PROGRAM, command, "--shard", shard, *outputs, *rest],
                cwd=folder,
                env=environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                errors="replace",
                check=False,
            )
            files = {str(path.relative_to(out)): path.read_bytes() for path in _files_in(out)}
        return Part(done.returncode, done.stderr, files)


def write(path: Path, contents: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)


def _files_in(path: Path) -> list[Path]:
    return [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]


def _named_in(value: object) -> Iterator[str]:
    """The paths in a manifest, at any depth of [[kernel]] and [[pass]]."""
    if isinstance(value, dict):
        for name, item in value.items():
            if name in ("source", "include", "kernel", "pass"):
                yield from _named_in(item)
    elif isinstance(value, list):
        for item in value:
            yield from _named_in(item)
    elif isinstance(value, str):
        yield value.strip().replace("\\", "/")  # As the program reads it.


def _needed_by(word: str) -> Iterator[Path]:
    """The file that an argument names, if it does, and those that a manifest names in turn."""
    text = re.sub(r"^--\w+=", "", word)
    for name in (text, text.rpartition(":")[0], text.partition(".py:")[0] + ".py"):
        if not os.path.isfile(name):
            continue
        path = Path(name)
        yield path
        if path.suffix.lower() == ".toml":
            try:
                manifest = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            except ValueError as error:
                raise InputError(f"{path}: {error}") from error
            yield from (path.parent / named for named in _named_in(manifest))
        return


def pack(arguments: Sequence[str], extra: Sequence[Path]) -> Job:
    """An absolute path is opened on each machine as it stands, so its file is not sent."""
    for path in extra:
        if not path.exists():
            raise InputError(f"--send: there is no {path}")
    needed = [path for word in arguments[1:] for path in _needed_by(word) if not path.is_absolute()]
    paths = {Path(os.path.abspath(file)) for path in [*needed, *extra] for file in _files_in(path)}
    size = sum(path.stat().st_size for path in paths)
    if size > MOST_BYTES:
        raise InputError(
            f"the files to send come to {size // 10**6} MB, and the limit is {MOST_BYTES // 10**6}:"
            " put them on each worker, and name the target by an absolute path"
        )
    return Job(arguments, Path.cwd(), {path: path.read_bytes() for path in paths})
