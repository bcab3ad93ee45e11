"""Prints the figures of docs/zoo.md: the judge on the zoo, beside the usual tolerance rules."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from latent import Fault, listed_faults, lost_barriers
from zoo import PROGRAM, ROOT, Verdict, judge, kernels, labels


def rejected_by(kernel: Path) -> dict[str, bool]:
    command = [ROOT / "build" / "zoo_tolerances", PROGRAM, kernel]
    rules: dict[str, bool] = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    return rules


def print_causes(wrong: list[Path], verdicts: dict[Path, Verdict]) -> None:
    named = [kernel for kernel in wrong if verdicts[kernel].cause_kind]
    mistaken = [kernel for kernel in named if verdicts[kernel].cause_kind not in labels(kernel)]
    for kernel in wrong:
        if kernel in mistaken or kernel not in named:
            print(f"{kernel.name}: {labels(kernel)}, named {verdicts[kernel].cause_kind}")
    print(
        f"Of {len(wrong)} wrong kernels: right cause {len(named) - len(mistaken)},"
        f" wrong cause {len(mistaken)}, none {len(wrong) - len(named)}"
    )


def print_latent() -> None:
    def fails(fault: Fault) -> list[bool]:
        with TemporaryDirectory() as folder:
            manifest = fault.write(Path(folder))
            return [judge(f"{manifest}:{on}", "--fail-fast").exit_code == 1 for on in ("0", "sim")]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for title, faults in ("listed", listed_faults()), ("lost barriers", lost_barriers()):
            judged = list(pool.map(fails, faults))
            driver, simulator = map(sum, zip(*judged, strict=True))
            print(f"{title}: of {len(judged)}, the driver fails {driver}, simulators {simulator}")


def main() -> None:
    right, wrong = kernels("right"), kernels("wrong")
    everything = right + wrong
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = dict(zip(everything, pool.map(judge, everything), strict=True))
        rejected = dict(zip(everything, pool.map(rejected_by, everything), strict=True))
    for kernel, verdict in verdicts.items():
        rejected[kernel]["ulpine"] = verdict.exit_code == 1
        if verdict.exit_code != (kernel in wrong):
            print(f"{kernel.name}: exit code {verdict.exit_code}")
    print_causes(wrong, verdicts)
    times = sorted((verdict.seconds, kernel.name) for kernel, verdict in verdicts.items())
    print(f"Seconds a kernel: median {times[len(times) // 2][0]:.1f}, slowest {times[-5:]}")
    print(f"| rule | caught, of {len(wrong)} | false alarms, of {len(right)} |\n|---|---|---|")
    for rule in rejected[right[0]]:
        caught, alarms = (sum(rejected[kernel][rule] for kernel in side) for side in (wrong, right))
        print(f"| {rule} | {caught} | {alarms} |")


if __name__ == "__main__":
    if sys.argv[1:] == ["--latent"]:
        print_latent()
    else:
        main()
