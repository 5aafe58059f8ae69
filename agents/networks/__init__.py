"""Networks, their checkpoints, and the agents that play them.

Loading and playing a `placement` or `adaptive` checkpoint imports no torch.
"""

from .shooters import load_shooter

__all__ = ["load_shooter"]
