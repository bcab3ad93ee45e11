"""`python -m ulpine kernelbench PROBLEM.py CANDIDATE.py`"""

import argparse
import math
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from ulpine import _brief, _native, _session
from ulpine._arguments import Parser
from ulpine._check import seed_named
from ulpine._program import PROGRAM, environment, reserve_outputs
from ulpine._report import Report

HELP = "  kernelbench                 Judge a KernelBench candidate against its problem's Model"
# The judge and the worker each hold several copies of a tensor, some in binary64.
_BYTES_OF_AN_ELEMENT = 96
_MOST_ELEMENTS = 2**29
_MOST_WORK = {"quick": 2**21, "normal": 2**31, "thorough": math.inf}


def _flags() -> Parser:
    parser = Parser()
    parser.usage = "python -m ulpine kernelbench PROBLEM.py CANDIDATE.py [OPTIONS]"
    parser.add_argument("problem", help="It has Model, get_init_inputs and get_inputs")
    parser.add_argument("candidate", help="It has ModelNew")
    parser.add_argument("--brief", action="store_true", help="Print one line of JSON")
    parser.add_argument("--device", help="A torch device; by default cuda, if there is one")
    efforts = parser.add_mutually_exclusive_group()
    for effort, help in [("quick", "Small sizes"), ("thorough", "As large as memory allows")]:
        efforts.add_argument(
            f"--{effort}", dest="effort", action="store_const", const=effort, help=help
        )
    parser.add_argument("--seed", default=str(_native.default_seed), help="A number, or 'fresh'")
    parser.add_argument("--profile", default="", help="Such as multiplicands=tf32")
    parser.add_argument("--seconds", type=float, default=math.inf, help="Stop then, as incomplete")
    parser.add_argument(
        "--failures", default="ulpine-failures", metavar="DIR", help="For replay files"
    )
    parser.add_argument("--json", metavar="FILE", help="Write the report there too")
    return parser


def _judge(given: argparse.Namespace) -> Report:
    from ulpine._torch.candidate import candidate_caller
    from ulpine._torch.problem import Cost, Problem, fitted

    torch = sys.modules["torch"]
    device, effort = given.device or ("cuda" if torch.cuda.is_available() else "cpu"), given.effort
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    most = Cost(min(memory / _BYTES_OF_AN_ELEMENT, _MOST_ELEMENTS), _MOST_WORK[effort])
    stated, sizes = fitted(given.problem, most)
    omissions = []
    if sizes:
        changes = ", ".join(f"{name} from {stated[name]} to {size}" for name, size in sizes.items())
        limit = "memory" if effort == "thorough" else f"memory and {effort} effort"
        omissions.append(("the stated sizes", f"to fit {limit}, it shrank {changes}", False))
    if Problem(given.problem, sizes).cost().elements > most.elements:
        raise _native.Unavailable(f"{given.problem} does not fit in memory, at any sizes it states")
    traced = candidate_caller(given.problem, sizes, device).traced
    if inputs := Problem(given.problem, sizes).constant_on(device):
        why = f"the problem's output is constant on {inputs} inputs, so a match proves nothing"
        omissions.append(("a test of the work", why, inputs == "any"))
    settings = [f"problem={given.problem}", *(f"size={n}:{v}" for n, v in sizes.items())]
    target = ",".join([f"{given.candidate}:ModelNew", *settings, f"device={device}"])
    os.environ.update(environment())
    seed = seed_named(int(given.seed) if given.seed.isdecimal() else given.seed)
    options = (seed, effort, False, True, given.profile, given.failures, given.seconds)
    ops = {traced.type: traced.op}
    hooks = _session.Progress(), lambda _: False
    return Report(*_native.check(str(PROGRAM), target, ops, *options, *hooks, omissions))


def run(arguments: Sequence[str]) -> int:
    if {"-h", "--help"} & {*arguments}:
        print(_flags().format_help(), end="")
        return 0
    given = _flags().parse_args(arguments)
    given.effort = given.effort or "normal"
    outputs = ["--json", given.json] if given.json else []
    reserve_outputs(["check", given.problem, given.candidate, *outputs])
    if not os.path.isfile(given.candidate):
        raise _native.InputError(f"there is no file {given.candidate}")
    with redirect_stdout(sys.stderr):
        report = _judge(given)
    if given.json:
        _native.write_file(os.fsencode(given.json), report.to_json().encode())
    print(_brief.line_of(report.to_json()) if given.brief else report)
    return {"pass": 0, "fail": 1, "incomplete": 3}[report.verdict]
