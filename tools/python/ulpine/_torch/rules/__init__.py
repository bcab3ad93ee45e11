"""What each ATen operator computes. Any other is broken down into these by PyTorch."""

from ulpine._torch.rules import lookups, moves, pointwise, reductions, windows  # noqa: F401
from ulpine._torch.rules.call import INVERSES, RULES, Call

__all__ = ["INVERSES", "RULES", "Call"]
