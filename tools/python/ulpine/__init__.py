"""Tells whether compute kernels are right, by a binary64 oracle and derived error bounds."""

from ulpine import _native
from ulpine._check import check
from ulpine._oracle import Conformance, Expected, assert_conforms, oracle
from ulpine._report import Reach, Report, Result

__all__ = [
    "Conformance",
    "Expected",
    "Reach",
    "Report",
    "Result",
    "assert_conforms",
    "check",
    "oracle",
]
__version__: str = _native.version
