"""Former names of the tag in `spaces`."""

from .spaces import GameTag as Label
from .spaces import game_tag as label_of

__all__ = ["Label", "label_of"]
