"""Tells whether compute kernels are right, by a binary64 oracle and derived error bounds."""

from ulpine import _native
from ulpine._check import check
from ulpine._oracle import Conformance, Expected, assert_conforms, oracle
from ulpine._report import Reach, Report, Result
from ulpine._watch import Finding, WatchReport, watch

__all__ = [
    "Conformance",
    "Expected",
    "Finding",
    "Reach",
    "Report",
    "Result",
    "WatchReport",
    "assert_conforms",
    "check",
    "oracle",
    "watch",
]
__version__: str = _native.version
