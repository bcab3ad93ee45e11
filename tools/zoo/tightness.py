"""Prints the table of docs/zoo.md: how close honest kernels can be driven to each bound."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

from zoo import PROGRAM, Summit, honest_targets, search


def ordinary_results(targets: list[str]) -> list[tuple[str, float]]:
    """Each f32 op's largest share of its bound, on the cases of a plain `check`."""
    with NamedTemporaryFile(suffix=".json") as report:
        command = [str(PROGRAM), "check", *targets, "--type", "f32", "--json", report.name]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        results = json.loads(Path(report.name).read_text())["results"]
    return [(result["op"], result["of_bound"]) for result in results]


def figure(shares: Sequence[float]) -> str:
    """The largest share, rounded down, so that only a bound that is met reads as 1."""
    return f"{int(max(shares) * 1000) / 1000:.3f}" if shares else ""


def row(op: str, summits: list[Summit], ordinary: list[float]) -> list[str]:
    plain = [summit for summit in summits if summit.is_plain]
    highest = max(plain, key=lambda summit: summit.share)
    by_size = {
        size: max(summit.share for summit in plain if summit.long_size == size)
        for size in sorted({summit.long_size for summit in plain} - {""})
    }
    loosest = min(by_size, key=by_size.__getitem__, default=None)
    return [
        f"`{op}`",
        figure(ordinary),
        f"**{figure([highest.share])}**",
        Path(highest.target).stem.removeprefix(f"{op}--"),
        f"{figure([by_size[loosest]])} ({loosest})" if loosest else "",
        figure([s.share for s in summits if s.type != "f32" and s.profile == "ieee"]),
        figure([s.share for s in summits if s.profile != "ieee"]),
    ]


def print_working(summits: list[Summit]) -> None:
    """W is statistical, so a climb that passes it is a finding and not a fault."""
    past = [summit for summit in summits if not summit.share <= 1]
    print(f"{len(past)} of {len(summits)} climbs pass the working limit")
    for summit in sorted(past, key=lambda summit: -summit.share):
        print(f"{summit.share:.2f}", Path(summit.target).stem, summit.op, summit.type, summit.case)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--effort", type=float, default=1, help="1 is that of --thorough")
    parser.add_argument("--working", action="store_true", help="climb on the working limit")
    arguments = parser.parse_args()
    run = partial(search, **vars(arguments))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        summits = [summit for found in pool.map(run, honest_targets()) for summit in found]
    if arguments.working:
        print_working(summits)
        return 0
    if faults := [summit for summit in summits if summit.fault]:
        print(*faults, sep="\n")
        return 1
    ordinary = ordinary_results(sorted({summit.target for summit in summits if summit.is_plain}))
    print("| op | ordinary cases | search | kernel | one long size | 16 bits | `vulkan` |")
    print("|---" * 7 + "|")
    for op in sorted({summit.op for summit in summits}):
        own = [summit for summit in summits if summit.op == op]
        print("|", " | ".join(row(op, own, [h for name, h in ordinary if name == op])), "|")
    return 0


if __name__ == "__main__":
    sys.exit(main())
