"""A CPU back end for the `placement` and `adaptive` networks: Numba kernels, with no torch.

These networks are so small that torch spends its time on passes over memory. The kernels take a
group of games, one in each SIMD lane, through the whole network while it is in the cache.

The torch modules define the networks, and run wherever the kernels cannot. The kernels are built on
Numba's private parts, so they are imported only once `kernels_run` has seen them work.
"""

import warnings
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from battleship_env import Rules
from battleship_env.arrays import Floats

from ..options import FUSED_TRUNKS

if TYPE_CHECKING:
    from .passes import FusedNetwork


def kernels_run(trunk: str, *, gradients: bool = True) -> bool:
    """Return whether a trunk has kernels that work here. The first call compiles them."""
    return trunk in FUSED_TRUNKS and _compiles(False) and (not gradients or _compiles(True))


def fused_network(
    rules: Rules, trunk: str, options: Mapping[str, int], view: str, weights: Mapping[str, Floats]
) -> "FusedNetwork":
    """Pack a state dict of arrays for the kernels, once `kernels_run` has allowed it."""
    from .passes import FusedNetwork

    return FusedNetwork(rules, trunk, options, view, weights)


@cache
def _compiles(backward: bool) -> bool:
    try:
        from .passes import trial_pass

        trial_pass(backward)
    except Exception as error:  # a new Numba or llvmlite may raise anything
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        message = f"networks run in torch, more slowly: Numba cannot compile our kernels ({reason})"
        warnings.warn(message, RuntimeWarning, stacklevel=1)
        return False
    return True
