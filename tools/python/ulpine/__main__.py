"""`python -m ulpine`: the program's command line, with Python functions as targets."""

import os
import signal
import subprocess
import sys
import traceback
from contextlib import suppress

from ulpine import _brief, _cluster, _kernelbench, _native, _target
from ulpine._program import PROGRAM, environment, reserve_outputs

_BRIEF_HELP = "  --brief               Print one line of JSON in place of the report"


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["kernelbench"]:
        return _kernelbench.run(arguments[1:])
    if {"-h", "--help"} & {*arguments}:
        status = subprocess.call([PROGRAM, *arguments])
        print(f"\nIn Python only:\n{_kernelbench.HELP}")
        print(f"\n{_target.flags().format_help()}{_BRIEF_HELP}")
        print(f"\n{_cluster.flags().format_help()}", end="")
        return status
    reserve_outputs(arguments)
    arguments = _target.absorb_flags(arguments)
    if _cluster.is_wanted(arguments):
        return _cluster.run(arguments)
    if "--brief" in arguments:
        return _brief.run(*_brief.parse(arguments))
    os.execve(PROGRAM, ["ulpine", *arguments], environment())


def main() -> int:
    arguments = sys.argv[1:]
    try:
        return _run(arguments)
    except Exception as error:  # Python's own exit status, 1, would say that a kernel is wrong.
        known = isinstance(error, _native.InputError | _native.Unavailable | OSError)
        unavailable = isinstance(error, _native.Unavailable)
        message = str(error) if known else traceback.format_exc()
        with suppress(OSError):
            print(f"ulpine: {message}", file=sys.stderr)
            if "--brief" in arguments:
                _brief.refuse(message, "incomplete" if unavailable else "error")
        return 3 if unavailable else 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
