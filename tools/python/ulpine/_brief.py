"""`--brief`: a run as one short line of JSON, for a program that writes kernels."""

import io
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ulpine._arguments import Parser, with_flags
from ulpine._native import InputError, write_file
from ulpine._program import PROGRAM, environment

_COMMANDS = ["check", "replay", "sweep", "golden", "certify", "verify", "merge"]
_OF_FAILURE = ["op", "type", "case", "element", "detail", "gate", "cause", "replay"]


def _summary(report: dict[str, Any]) -> dict[str, Any]:
    results = report["results"]
    for result in results:
        if result["verdict"] == "fail":
            return {"verdict": "fail"} | {key: result.get(key) for key in _OF_FAILURE}
    if report["verdict"] == "pass":
        return {"verdict": "pass", "cases": sum(result["cases"] for result in results)}
    reasons = [result["reason"] for result in results if "reason" in result]
    reasons += [omission["why"] for omission in report["not_run"] if omission["asked"]]
    return {"verdict": "incomplete", "detail": reasons[0] if reasons else "there is no evidence"}


def line_of(document: str | bytes) -> str:
    report = json.loads(document)
    notes = [omission["why"] for omission in report["not_run"] if not omission["asked"]]
    return json.dumps(_summary(report) | ({"notes": notes} if notes else {}), ensure_ascii=False)


def refuse(message: str, verdict: str = "error") -> None:
    print(json.dumps({"verdict": verdict, "detail": message.strip()[:2000]}, ensure_ascii=False))


def parse(arguments: Sequence[str]) -> tuple[list[str], str | None]:
    """The arguments of `run`."""
    parser = Parser()
    parser.add_argument("--brief", action="store_true")
    parser.add_argument("--json")
    given, rest = parser.parse_known_args(arguments)
    if not rest or rest[0] not in _COMMANDS:
        raise InputError("--brief is for a command that gives a verdict, such as check")
    return rest, given.json


def run(arguments: Sequence[str], json_file: str | None) -> int:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        done = subprocess.run(
            [PROGRAM, *with_flags(arguments, f"--json={report}")],
            env=environment(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="replace",
            check=False,
        )
        with suppress(OSError):
            print(done.stderr, end="", file=sys.stderr or io.StringIO())
        if not report.exists():
            refuse(f"\n{done.stderr}".rpartition("\nulpine: ")[2])
            return done.returncode if done.returncode > 0 else 2
        document = report.read_bytes()
    if json_file:
        write_file(os.fsencode(json_file), document)
    print(line_of(document))
    return done.returncode
