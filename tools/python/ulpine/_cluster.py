"""`--scheduler`: a check, sweep or certification as shards on Dask, merged here."""

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from ulpine import _brief, _job
from ulpine._arguments import Parser, with_flags
from ulpine._native import InputError
from ulpine._program import PROGRAM, reserve_outputs

_COMMANDS = ["check", "sweep", "certify"]
_OUTPUTS = ["json", "junit", "html", "out"]
_SHARDS_FOR_EACH_WORKER = 4  # So that a slow or lost worker holds up little.
_MOST_SHARDS = 4096
_WORST_FIRST = [1, 2, 3, 0]


def flags() -> Parser:
    parser = Parser()
    group = parser.add_argument_group("For check, sweep and certify on a Dask cluster")
    group.add_argument("--scheduler", metavar="ADDRESS", help="Such as tcp://HOST:8786")
    group.add_argument("--shards", type=int, metavar="N", help="By default 4 for each worker")
    group.add_argument(
        "--send",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="A further file or folder that the target needs; may be repeated",
    )
    return parser


def is_wanted(arguments: Sequence[str]) -> bool:
    return any(word.partition("=")[0] == "--scheduler" for word in arguments)


def _parse(arguments: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """What this machine acts on, and the command for the workers."""
    parser = flags()
    for name in [*_OUTPUTS, "seed", "shard", "model", "answers"]:
        parser.add_argument(f"--{name}")
    parser.add_argument("--failures", default="ulpine-failures")
    parser.add_argument("--brief", action="store_true")
    given, rest = parser.parse_known_args(arguments)
    if not rest or rest[0] not in _COMMANDS:
        raise InputError(f"--scheduler is for {', '.join(_COMMANDS)}")
    for name in ("shard", "model", "answers"):
        if getattr(given, name) is not None:
            raise InputError(f"--{name} cannot go with --scheduler")
    if (rest[0] == "certify") != (given.out is not None):
        raise InputError("certify, and no other command, needs --out")
    if given.shards is not None and not 1 <= given.shards <= _MOST_SHARDS:
        raise InputError(f"--shards takes 1 to {_MOST_SHARDS}")
    if given.seed is not None:
        seed = secrets.randbits(32) if given.seed == "fresh" else given.seed
        rest = with_flags(rest, f"--seed={seed}")
    return given, rest


def _outputs(given: argparse.Namespace, number: int | None) -> dict[str, Path]:
    """With several devices, each has its `number` in every name. Refuses a bad place at once."""
    paths = {name: Path(getattr(given, name)) for name in _OUTPUTS if getattr(given, name)}
    if number is not None:
        paths = {name: path.with_stem(f"{path.stem}-{number}") for name, path in paths.items()}
        command = "certify" if "out" in paths else "check"
        reserve_outputs([command, *(f"--{name}={path}" for name, path in paths.items())])
    return paths


def _save_as_new(contents: bytes, folder: str, names: Iterable[str]) -> str:
    """Under the first name that is free. Another run may be taking names at the same time."""
    os.makedirs(folder, exist_ok=True)
    for place in (os.path.join(folder, name) for name in names):
        with suppress(FileExistsError), open(place, "xb") as file:
            file.write(contents)
            break
    return place


def _keep_replays(reports: list[Path], failures: str) -> None:
    """Saves the replay files that the merged report will name, as one run would number them."""
    documents = {path: json.loads(path.read_bytes()) for path in reports}
    owners = {
        result["replay"]: (path, result)
        for path, document in documents.items()
        for result in document["results"]
        if result.get("replay")
    }
    if not owners:
        return
    draft = reports[0].with_name("draft.json")
    subprocess.run([PROGRAM, "merge", *reports, "--json", draft], capture_output=True, check=False)
    if not draft.exists():
        return  # The real merge will say why.
    for merged in json.loads(draft.read_bytes())["results"]:
        if not merged.get("replay"):
            continue
        report, result = owners[merged["replay"]]
        name = Path(merged["replay"]).name
        result["replay"] = None
        if not failures:
            continue
        names = (f"{name.rpartition('-')[0]}-{n}.safetensors" for n in count(1))
        contents = (report.parent / _job.FAILURES / name).read_bytes()
        try:
            result["replay"] = _save_as_new(contents, failures, names)
        except OSError as error:
            print(f"ulpine: no replay file: {error}", file=sys.stderr)
    for path, document in documents.items():
        path.write_text(json.dumps(document))


def _merge(
    parts: Iterable[_job.Part], total: int, outputs: dict[str, Path], given: argparse.Namespace
) -> int:
    with tempfile.TemporaryDirectory() as folder:
        reports = []
        for index, part in enumerate(parts, 1):
            for name, contents in part.files.items():
                _job.write(Path(folder, str(index), name), contents)
            reports.append(Path(folder, str(index), _job.REPORT))
            print(f"shard {index}/{total} is done", file=sys.stderr)
        _keep_replays(reports, given.failures)
        command = ["merge", *map(str, reports)]
        command += [f"--{name}={path}" for name, path in outputs.items() if name != "json"]
        json_file = str(outputs["json"]) if "json" in outputs else None
        if given.brief:
            return _brief.run(command, json_file)
        return subprocess.call([PROGRAM, *command, *([f"--json={json_file}"] if json_file else [])])


def run(arguments: Sequence[str]) -> int:
    given, command = _parse(arguments)
    job = _job.pack(command, given.send)
    try:
        from ulpine._farm import Farm, FarmError  # Dask is optional, and slow to import.
    except ImportError as error:
        raise InputError(f"--scheduler needs `pip install 'ulpine[cluster]'`: {error}") from error

    def give_up(error: FarmError) -> int:
        print(f"ulpine: {error}", file=sys.stderr)
        if given.brief:
            _brief.refuse(str(error))
        return error.status

    try:
        farm = Farm(given.scheduler, job)
    except ValueError as error:
        raise InputError(f"--scheduler {given.scheduler}: {error}") from error
    except OSError as error:
        return give_up(FarmError(f"the scheduler cannot be reached: {error}"))
    with closing(farm):
        try:
            groups = farm.groups()
        except FarmError as error:
            return give_up(error)
        runs = []
        for number, group in enumerate(groups, 1):
            outputs = _outputs(given, number if len(groups) > 1 else None)
            total = given.shards or min(_SHARDS_FOR_EACH_WORKER * len(group.workers), _MOST_SHARDS)
            devices = "; ".join(dict.fromkeys(group.devices.values()))
            print(f"run {number}: {len(group.workers)} workers with {devices}", file=sys.stderr)
            try:
                runs.append((farm.start(group, total), total, outputs))
            except FarmError as error:
                return give_up(error)
        statuses = []
        for parts, total, outputs in runs:
            try:
                statuses.append(_merge(parts, total, outputs, given))
            except FarmError as error:
                statuses.append(give_up(error))
    return min((s if s in _WORST_FIRST else 2 for s in statuses), key=_WORST_FIRST.index)
