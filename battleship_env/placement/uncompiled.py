"""Dealing one uniform fleet in plain Python, for a screen that cannot wait for the compiler."""

from copy import deepcopy
from types import FunctionType

import numpy as np

from ..arrays import Ints
from ..core.geometry import on_arrays
from ..rules import Rules
from . import uniform

_MOST_TRIES = 5000  # a fleet that needs more is dealt sooner by compiling
_FORMULAS = {name: on_arrays(vars(uniform)[name]) for name in ("clash", "_next_uniform")}
_deal = FunctionType(on_arrays(uniform._deal).__code__, vars(uniform) | _FORMULAS)


class _Placer(uniform.UniformPlacer):
    def _picks(self, count: int, tries: int, rng: np.random.Generator) -> Ints:
        if count > 1:  # the pilot run, which is left to the compiled placer of the game
            return np.empty((count, 0), np.int64)
        state = np.uint64(rng.bit_generator.random_raw())
        tables = self._packed, self._counts, self._pair_cdf, self._guide
        with np.errstate(over="ignore"):
            return np.asarray(_deal(*tables, 1, _MOST_TRIES, state))


def uniform_layout(rules: Rules, rng: np.random.Generator) -> Ints:
    """Return `uniform_placer(rules).place(1, rng)[0]`, if possible with no kernel compiled."""
    if len(rules.fleet) > 1 and len(layouts := _Placer(rules).place(1, deepcopy(rng))):
        rng.bit_generator.random_raw()  # the draw that the copy has used
        return np.asarray(layouts[0])
    return np.asarray(uniform.uniform_placer(rules).place(1, rng)[0])
