"""Taking the package's own flags out of a command line, and adding to what is left."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from ulpine._native import InputError


class Parser(argparse.ArgumentParser):
    """It knows only some of the flags, so it has no usage of its own and guesses at none."""

    def __init__(self) -> None:
        super().__init__("ulpine", argparse.SUPPRESS, add_help=False, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def end_of_flags(arguments: Sequence[str]) -> int:
    return arguments.index("--") if "--" in arguments else len(arguments)


def with_flags(arguments: Sequence[str], *flags: str) -> list[str]:
    end = end_of_flags(arguments)
    return [*arguments[:end], *flags, *arguments[end:]]
