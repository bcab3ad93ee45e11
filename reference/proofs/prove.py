"""Checks the proofs in a folder, by default this one: `python3 reference/proofs/prove.py`.

A Gappa file holds definitions and then theorems. A theorem is a line `# example: VALUES`, a block
`{ HYPOTHESES -> GOALS }` with each brace on a line of its own, and hints. Gappa sees one theorem at
a time, after the names in constants.txt and claims.txt have been replaced by their values.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
THEOREM = re.compile(r"^# example:(.*?)\n\{\n(.*?)\n\}\n(.*?)(?=^# example:|\Z)", re.M | re.S)
# Enough bits for ln 2 beside its two parts; and keep every improvement of a bound, however small.
GAPPA = ["gappa", "-Eprecision=200", "-Echange-threshold=0"]
SECONDS = 600


class Unproved(Exception):
    pass


@dataclass
class Theorem:
    name: str
    definitions: str
    example: str
    hypotheses: str
    goals: str
    hints: str


def read_values(folder: Path) -> dict[str, str]:
    lines = [(folder / name).read_text() for name in ("constants.txt", "claims.txt")]
    return dict(re.findall(r"^(\w+) = (\S+)$", "\n".join(lines), re.M))


def read_script(path: Path) -> str:
    values = read_values(path.parent)
    return re.sub(r"\b[A-Z]\w+", lambda name: values.get(name[0], name[0]), path.read_text())


def without_comments(text: str) -> str:
    return re.sub(r"#.*", "", text)


def theorems_in(path: Path) -> Iterator[Theorem]:
    text = read_script(path)
    if "#@" in text:
        raise Unproved(f"{path.name} sets Gappa's options, which can turn its checks off")
    found = list(THEOREM.finditer(text))
    if not found or len(found) != len(re.findall(r"^\{", text, re.M)):
        raise Unproved(f"{path.name} has no theorem, or one without an example")
    for number, match in enumerate(found, 1):
        name = f"{path.name}, theorem {number}"
        sides = without_comments(match[2]).split("->")
        if len(sides) != 2 or re.search(r"\?|\\/|\bnot\b", sides[1]):
            raise Unproved(f"{name} needs one implication, whose goals are all stated and all hold")
        yield Theorem(name, text[: found[0].start()], match[1], sides[0], sides[1], match[3])


def run(command: list[str], script: str) -> tuple[int, str]:
    done = subprocess.run(
        command,
        input=script,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=SECONDS,
        check=False,
    )
    return done.returncode, done.stdout


def require_gappa(script: str, failure: str) -> None:
    """Gappa only warns of a hint that is no identity, and uses it. So it has to stay silent."""
    status, output = run(GAPPA, script)
    if status != 0 or output.strip():
        raise Unproved(f"{failure}:\n{output}")


def prove(theorem: Theorem) -> None:
    # Anything follows from a contradiction, so first the hypotheses are proved of the example.
    require_gappa(
        f"{theorem.example}\n{theorem.definitions}\n{{ {theorem.hypotheses} }}\n",
        f"the example of {theorem.name} does not meet its hypotheses",
    )
    require_gappa(
        f"{theorem.definitions}\n{{ {theorem.hypotheses} -> {theorem.goals} }}\n{theorem.hints}",
        f"{theorem.name} is not proved",
    )


def prove_facts(path: Path) -> list[str]:
    """Sollya goes on after an error, so each fact has to be reported, and nothing else."""
    script = read_script(path)
    facts = re.findall(r'^require\("(.*?)"', script, re.M)
    _, output = run(["sollya", "--flush"], script)
    if not facts or output.splitlines() != [f"proved: {fact}" for fact in facts]:
        raise Unproved(f"{path.name} is not proved:\n{output}")
    return facts


def prove_all(folder: Path) -> Iterator[str]:
    """Names each statement once it is proved."""
    yield from (f"facts.sollya: {fact}" for fact in prove_facts(folder / "facts.sollya"))
    for path in sorted(folder.glob("*.gappa")):
        for theorem in theorems_in(path):
            prove(theorem)
            yield theorem.name


def main() -> int:
    try:
        for statement in prove_all(Path(sys.argv[1]) if sys.argv[1:] else FOLDER):
            print("proved ", statement)
    except (Unproved, subprocess.TimeoutExpired) as failure:
        print(failure, file=sys.stderr)
        return 1
    except OSError as error:
        print(f"{error}. The provers are Debian's packages sollya and gappa.", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
