"""Traces the function that a manifest names as its op. op_files.cpp is the other side."""

import json
import os
import sys
from typing import Any

from ulpine import _native
from ulpine._sources import function_in


def main(request: str, descriptor: str) -> int:
    with os.fdopen(int(descriptor), "w", errors="replace") as answer:
        try:
            from ulpine._torch.declared import declared_op

            given: Any = json.loads(request)
            reference = function_in(given["file"], given["function"])
            op = declared_op(
                reference, given["function"], given["definition"], given["type"], given["requires"]
            )
        except (_native.InputError, _native.Unavailable) as error:
            answer.write(str(error))
            return 2 if isinstance(error, _native.InputError) else 3
        answer.write(op.packed)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
