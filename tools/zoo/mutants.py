"""Mutates the zoo's first right kernels mechanically, and lists the mutants that still pass."""

import os
import re
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from zoo import ZOO, exam, judge

# A pattern, and what each of its matches becomes.
MUTATIONS = [
    (r" \+ ", " - "),
    (r" - ", " + "),
    (r" \* ", " + "),
    (r" / ", " * "),
    (r" \+= ", " = "),
    (r" \*= ", " = "),
    (r" < ", " <= "),
    (r" <= ", " < "),
    (r" > ", " >= "),
    (r" >= ", " > "),
    (r" == ", " != "),
    (r" != ", " == "),
    (r" && ", " || "),
    (r"fmaxf", "fminf"),
    (r"-INFINITY", "0"),
    (r"(?<=; )(\w+) < (?=\w+;)", r"\1 + 1 < "),
    (r"(?<== )0(?=[;,])", "1"),
    (r"(?<![\w.])(\d+\.\d+f)", r"(\1 * 1.001f)"),
]


@dataclass
class Mutant:
    name: str
    source: str


def mutants_of(kernel: Path) -> Iterator[Mutant]:
    lines = kernel.read_text().split("\n")
    for number, line in enumerate(lines):
        for pattern, replacement in [] if line.startswith(("//", "#")) else MUTATIONS:
            for match in re.finditer(pattern, line):
                changed = line[: match.start()] + match.expand(replacement) + line[match.end() :]
                source = "\n".join([*lines[:number], changed, *lines[number + 1 :]])
                yield Mutant(f"{kernel.stem}: {changed.strip()}", source)


def exit_code(mutant: Mutant) -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "mutant.c"
        path.write_text(mutant.source)
        return judge(path, "--fail-fast").exit_code


def main() -> int:
    harmless = tomllib.loads((ZOO / "harmless.toml").read_text())
    mutants = [m for kernel in exam() if kernel.parent.name == "right" for m in mutants_of(kernel)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        codes = list(pool.map(exit_code, mutants))
    survivors = {m.name for m, code in zip(mutants, codes, strict=True) if code not in (1, 2)}
    for name in sorted(survivors - harmless.keys()):
        print(f"survived: {name}")
    for name in sorted(harmless.keys() - survivors):
        print(f"listed as harmless, but did not survive: {name}")
    print(
        f"{len(mutants)} mutants: {codes.count(2)} do not compile, {codes.count(1)} fail,"
        f" {len(survivors)} survive"
    )
    return 0 if survivors == harmless.keys() else 1


if __name__ == "__main__":
    sys.exit(main())
