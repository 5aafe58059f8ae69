"""A CPU back end for the `placement` and `adaptive` networks: Numba kernels, with no torch.

These networks are so small that torch spends its time on passes over memory. The kernels take a
group of games, one in each SIMD lane, through the whole network while it is in the cache.
"""

import warnings
from functools import cache
from typing import TYPE_CHECKING

from ..options import FUSED_TRUNKS

if TYPE_CHECKING:
    from .passes import FusedNetwork


def kernels_for(trunk: str, *, gradients: bool = False) -> "type[FusedNetwork] | None":
    """Return the back end for a trunk, or None if torch must run it. The first call compiles."""
    if trunk not in FUSED_TRUNKS or not _compiled(False):
        return None
    return _compiled(gradients)


@cache
def _compiled(with_backward: bool) -> "type[FusedNetwork] | None":
    try:
        from .passes import FusedNetwork, trial_pass

        trial_pass(with_backward)
    except Exception as error:  # the kernels use Numba's private parts, which any release may break
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        message = f"networks run in torch, more slowly: Numba cannot compile our kernels ({reason})"
        warnings.warn(message, RuntimeWarning, stacklevel=1)
        return None
    return FusedNetwork
