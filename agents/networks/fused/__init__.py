"""The placement and adaptive networks as Numba kernels, which need no torch.

These networks are so small that torch spends its time on passes over memory. The kernels take a
group of games, one in each SIMD lane, through the whole network while it is in the cache.
"""

from .passes import FUSED_TRUNKS, FusedNetwork

__all__ = ["FUSED_TRUNKS", "FusedNetwork"]
