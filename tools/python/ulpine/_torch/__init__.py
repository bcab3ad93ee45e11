"""A PyTorch function as an op. It is run on tensors that have no contents, and each ATen operator
that it calls is written down in the language of formulas. No bound is worked out here.
"""

from ulpine import _native

try:
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    raise _native.Unavailable(f"a function as the op needs `pip install torch`: {error}") from None
