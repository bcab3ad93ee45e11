"""Runs clang-format and clang-tidy on all C++, ruff on all Python and mypy on Python source.

clang-tidy takes minutes over the whole tree, so a clean result is remembered under a hash of all
that it depends on: the tool, its settings, the compile command and every file included.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
FOLDERS = ["reference", "kernels", "conformance", "golden", "tools", "docs"]
CLEAN = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ulpine" / "tidy"
TIDY = "clang-tidy-22"
# libstdc++ 12's own stable_sort calls a function that it deprecates. g++ still checks our calls.
OPTIONS = [
    "--quiet",
    f"--config-file={ROOT}/.clang-tidy",
    "--extra-arg=-Wno-deprecated-declarations",
]


def files(*patterns: str) -> list[Path]:
    return sorted(p for folder in FOLDERS for g in patterns for p in (ROOT / folder).rglob(g))


def succeeds(*command: str | Path) -> bool:
    """Prints the command's output only if it fails."""
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


@cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def included_files() -> dict[str, list[Path]]:
    """For each object file, what the compiler read to make it."""
    listing = subprocess.check_output(["ninja", "-C", BUILD, "-t", "deps"], text=True)
    blocks = (block.splitlines() for block in listing.strip().split("\n\n"))
    return {
        head.partition(": #deps")[0]: [BUILD / line.strip() for line in lines]
        for head, *lines in blocks
    }


def flags_of(command: list[str]) -> list[str]:
    """What decides how the source is read. clang cannot use g++'s precompiled header."""
    paired = [f"{flag}{path}" for flag, path in pairwise(command) if flag == "-isystem"]
    return paired + [word for word in command if word.startswith(("-I", "-D", "-std", "-m"))]


def tidy() -> bool:
    commands = {
        Path(entry["file"]): shlex.split(entry["command"])
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
    }
    includes = included_files()
    settings = subprocess.check_output([TIDY, "--dump-config"], cwd=ROOT)
    CLEAN.mkdir(parents=True, exist_ok=True)

    def is_clean(source: Path) -> bool:
        if source not in commands:  # A kernel that ulpine compiles when it judges it.
            return succeeds(TIDY, *OPTIONS, source, "--", "-std=gnu++20", f"-I{ROOT}")
        command = commands[source]
        read = includes[command[command.index("-o") + 1]]
        key = hashlib.sha256(settings + " ".join(command).replace(str(ROOT), "").encode())
        key.update(b"".join(map(digest, read)))
        mark = CLEAN / key.hexdigest()
        if not mark.exists() and succeeds(TIDY, *OPTIONS, source, "--", *flags_of(command)):
            mark.touch()
        return mark.exists()

    # That example includes the headers as they are installed.
    sources = [p for p in files("*.cpp") if p.parent != ROOT / "docs/examples/cmake"]
    # A folder that is compiled as one file is checked as one.
    folders = [p for p in commands if p.parent.name == "Unity"]
    joined = {Path(name).resolve() for p in folders for name in re.findall('"(.*)"', p.read_text())}
    sources = folders + [p for p in sources if p not in joined]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(is_clean, sources)))


def main() -> int:
    python = [p for p in files("*.py") if not p.name.endswith("_test.py") and p.stem != "conftest"]
    runner = sorted((ROOT / "golden" / "runner").rglob("*.c"))
    checks = {
        "clang-format": lambda: succeeds(
            "clang-format-14", "-n", "-Werror", *files("*.cpp", "*.h"), *runner
        ),
        "ruff check": lambda: succeeds("ruff", "check", "."),
        "ruff format": lambda: succeeds("ruff", "format", "--check", "."),
        "mypy": lambda: succeeds("mypy", *python),
        "clang-tidy": tidy,
    }
    if sys.argv[1:] == ["--without-tidy"]:
        del checks["clang-tidy"]
    clean = True
    for name, check in checks.items():
        passed = check()
        print(f"{name}: {'clean' if passed else 'FAILED'}", flush=True)
        clean = clean and passed
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
