"""Running the kernels over a batch: sizing their arrays and sharing the groups among threads."""

import _thread
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from typing import Any

import numpy as np

from battleship_env import Rules
from battleship_env.arrays import Bytes, Floats
from battleship_env.internal import observation_shape

from ..constants import SUMMARIES, VALUE_INPUTS
from .backward import Workspace, backward
from .forward import forward
from .lanes import LANES, lane_arrays
from .layout import Heads, PackedWeights, Tape, board_tables, empty_weights, named_views, padded

# A batch is cut into parts whatever the number of threads, and their gradients are added in order.
# So the threads change no bit of a result.
_MAX_PARTS = 32

_Part = tuple[int, int, int]  # its number, its first group, and the group after its last


class FusedNetwork:
    """A network's weights, packed for the kernels. It has all but the value head.

    Attributes:
        parameters: The arrays or tensors that it was packed from, in the order of `gradients`.
    """

    def __init__(
        self, rules: Rules, trunk: str, options: dict[str, int], view: str, state: Mapping[str, Any]
    ) -> None:
        self._shape = observation_shape(rules, duel=view == "duel")
        self._weights = empty_weights(rules, trunk, options, view)
        self._board = board_tables(rules, self._weights.gains.shape[-1])
        parts = named_views(self._weights)
        self.parameters = {name: state[name] for name in parts}
        for part, each in zip(parts.values(), self.parameters.values(), strict=True):
            part[...] = each if isinstance(each, np.ndarray) else each.detach().numpy()

    def record(self, observations: Bytes, threads: int) -> tuple[Heads, Tape]:
        """Return the outputs, and the activations that `gradients` needs."""
        groups = -(-len(observations) // LANES)
        tape = Tape(*lane_arrays(*self._tape_shapes(groups, len(self._weights.read))))
        return self.predict(observations, threads, tape), tape

    def gradients(
        self, tape: Tape, occupancy: Floats, d_out: Heads, threads: int
    ) -> dict[str, Floats]:
        """Return each parameter's gradient, from a recorded pass and its outputs' gradients."""
        weights, board, cells = self._weights, self._board, len(self._board.parity)
        channels, stage = weights.update.shape[1:]
        scores = weights.read.shape[1]
        shapes = [
            (len(weights.head), cells),
            (VALUE_INPUTS,),
            (cells,),
            (channels, padded(cells)),
            (channels, padded(cells)),
            (stage - channels - 1, cells),
            (scores, cells),
            (len(board.covers),),
            (len(board.dct), SUMMARIES),
            (max(channels, scores, len(weights.head)), max(stage, weights.embed.shape[1])),
        ]
        parts = _parts(len(occupancy))
        by_part = [np.zeros((len(parts), *each.shape), np.float32) for each in weights]

        def run(mine: Iterator[_Part]) -> None:
            work = Workspace(*lane_arrays(*shapes))
            for number, start, stop in mine:
                d_weights = PackedWeights(*(each[number] for each in by_part))
                backward(d_out, occupancy, start, stop, weights, board, tape, work, d_weights)

        _share(run, parts, threads)
        return named_views(PackedWeights(*(each.sum(axis=0) for each in by_part)))

    def predict(self, observations: Bytes, threads: int, tape: Tape | None = None) -> Heads:
        """Run `(batch, planes, rows, cols)` observations, keeping the activations on any `tape`."""
        planes, rows, cols = self._shape
        if observations.shape[2:] != (rows, cols) or observations.shape[1] < planes:
            raise ValueError(f"observations of shape {observations.shape} lack {self._shape}")
        weights, board, batch, cells = self._weights, self._board, len(observations), rows * cols
        flat = np.require(observations, np.int8, ["C", "W"])
        flat = flat.reshape(batch, observations.shape[1] * cells)
        out = Heads(*(np.empty((batch, n), np.float32) for n in (cells, cells, VALUE_INPUTS)))
        shapes = [
            (planes, cells),
            (max(weights.read.shape[1], len(weights.head)), cells),
            (len(board.dct), SUMMARIES),
            (VALUE_INPUTS,),
            *([] if tape else self._tape_shapes(1, 1)),
        ]

        def run(mine: Iterator[_Part]) -> None:
            seen, scores, filtered, pooled, *reused = lane_arrays(*shapes)
            work, kept = (seen, scores, filtered, pooled), tape or Tape(*reused)
            for _, start, stop in mine:
                forward(flat, start, stop, weights, board, kept, work, out)

        _share(run, _parts(batch), threads)
        return out

    def _tape_shapes(self, groups: int, layers: int) -> list[tuple[int, ...]]:
        cells, positions = len(self._board.parity), len(self._board.covers)
        return [
            (groups, self._weights.embed.shape[1], cells),
            (groups, positions),
            (groups, layers + 1, self._weights.update.shape[2], padded(cells)),
            (groups, layers, positions),
            (groups, layers, len(self._board.dct), SUMMARIES),
        ]


def trial_pass(with_backward: bool) -> None:
    """Run the smallest network once, which compiles the kernels for every network."""
    rules, zeros = Rules(), defaultdict[str, Floats](lambda: np.zeros((), np.float32))
    network = FusedNetwork(rules, "placement", {"channels": 1, "layers": 1}, "board", zeros)
    heads, tape = network.record(np.zeros((1, *observation_shape(rules)), np.int8), 1)
    if with_backward:
        network.gradients(tape, heads.occupancy, heads, 1)


def _parts(batch: int) -> list[_Part]:
    groups = -(-batch // LANES)
    count = min(groups, _MAX_PARTS)
    return [(n, n * groups // count, (n + 1) * groups // count) for n in range(count)]


def _share(run: Callable[[Iterator[_Part]], None], parts: list[_Part], threads: int) -> None:
    """Call `run` on several threads, this one included, which take parts until none is left.

    A pass lasts about a millisecond, and on a busy machine a thread may take longer to start.
    `threading` would wait for it, so the threads are bare ones, and one that is late is dismissed.
    They are new each time, so they share the caller's denormal mode and none is left behind.
    """

    def assist(outcome: Future[None]) -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                run(remaining)
                outcome.set_result(None)
            except BaseException as error:
                outcome.set_exception(error)

    remaining = iter(parts)
    others = [Future[None]() for _ in range(min(threads, len(parts) // 2) - 1)]
    for other in others:
        _thread.start_new_thread(assist, (other,))
    run(remaining)
    for other in others:
        if not other.cancel():
            other.result()
