"""The zoo's kernels, their labels, and the judge's verdict on each."""

import json
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ZOO = ROOT / "conformance" / "zoo"
PROGRAM = ROOT / "build" / "ulpine"


def kernels(side: str) -> list[Path]:
    """`side` is "right" or "wrong". A source beside a manifest is reached through the manifest."""
    files = (ZOO / side).iterdir()
    return sorted(
        path
        for path in files
        if path.suffix == ".toml"
        or (path.suffix == ".c" and not path.with_suffix(".toml").exists())
    )


def exam() -> list[Path]:
    lines = (ZOO / "exam.txt").read_text().splitlines()
    return [ZOO / line for line in lines if not line.startswith("#")]


def labels(kernel: Path) -> list[str]:
    """The kinds of cause that describe a wrong kernel."""
    found = re.search(r"^(?://|#) Cause: (.+)$", kernel.read_text(), re.MULTILINE)
    if not found:
        raise ValueError(f"{kernel} has no 'Cause:' line")
    return found[1].split(", ")


@dataclass
class Verdict:
    exit_code: int
    cause_kind: str | None
    seconds: float
    output: str
    finding_kind: str | None = None


def judge(kernel: Path | str, *flags: str) -> Verdict:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        start = time.monotonic()
        done = subprocess.run(
            [PROGRAM, "check", kernel, "--json", report, "--failures", folder, *flags],
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.monotonic() - start
        results = json.loads(report.read_text())["results"] if report.exists() else []
    kinds = [result["cause_kind"] for result in results if result["verdict"] == "fail"]
    findings = [result["finding"]["kind"] for result in results if "finding" in result]
    return Verdict(
        done.returncode,
        next(iter(kinds), None),
        seconds,
        done.stdout + done.stderr,
        next(iter(findings), None),
    )


def honest_targets() -> list[str]:
    return ["cpu", *map(str, [ZOO / "plain_loops.c", *kernels("right")])]


@dataclass
class Summit:
    target: str
    op: str
    type: str
    profile: str
    long_size: str
    share: float
    case: str
    fault: str

    @property
    def is_plain(self) -> bool:
        return (self.type, self.profile) == ("f32", "ieee")


def search(target: str, seed: int = 1, effort: float = 1, working: bool = False) -> list[Summit]:
    """The search of --thorough, at `effort` times its length, and nothing else of a check.

    With `working`, shares are of the working limit and not of the bound.
    """
    command = [str(ROOT / "build" / "zoo_search"), target, str(seed), str(effort)]
    command += ["working"] * working
    found = map(json.loads, subprocess.check_output(command, text=True).splitlines())
    return [Summit(target, **line | {"share": float(line["share"])}) for line in found]
