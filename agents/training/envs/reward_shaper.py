"""Rewards that count shots to the end of the game, with the luck taken out.

One choice of shot changes a game's length by a few hundredths, and luck changes it by about nine.
So each shot costs 1, and a small network that knows the hidden fleet adds two terms, neither of
which changes which policy is best:

- For each ship, whether the shot hit it less the chance that it would, times what that hit saves.
  The chance is exact, so the term has a mean of 0 for every shot: it is a control variate.
- The fall in the shots that are still to come, which is potential-based shaping.

The shaper learns both estimates as the games are played, by making sums of these rewards small.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from battleship_env import Rules
from battleship_env.arrays import Bools, Bytes, Floats, Ints
from battleship_env.internal import OraclePosterior

_UNITS = 32
_SHIP_FEATURES = 4
_WINDOW, _WINDOW_GAMES = 32, 64  # the steps, and the most games, that it learns from at once
_UPDATES = 5
_LEARNING_RATE = 0.003
_DECAY = 0.9  # of the rewards in a sum
_SHOTS_LEFT_SCALE, _SAVING_SCALE = 0.2, 0.08  # in boards, so that the outputs are near 1


class _Step(NamedTuple):
    """The shaper's inputs for a step of each game. Any axes may come before those named."""

    before: Tensor
    """`(features,)`: the position."""
    after: Tensor
    ships: Tensor
    """`(ships, features)`: what the saving from a hit on each ship may depend on."""
    luck: Tensor
    """`(ships,)`: 1 for a hit, less its chance."""
    goes_on: Tensor


def _mlp(inputs: int) -> nn.Module:
    hidden = nn.Linear(inputs, _UNITS), nn.ReLU(), nn.Linear(_UNITS, _UNITS), nn.ReLU()
    return nn.Sequential(*hidden, nn.Linear(_UNITS, 1), nn.Flatten(-2))


class RewardShaper(nn.Module):
    """Gives shaped rewards for a batch of games, and learns from them online."""

    resumed = ("shots_left", "saving", "_optimizer", "_window")

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        ships, self._rules = len(rules.fleet), rules
        self.shots_left = _mlp(ships * _SHIP_FEATURES + 1)
        self.saving = _mlp(_SHIP_FEATURES + 2 + 2 * ships + 1)
        self._optimizer = torch.optim.Adam(self.parameters(), _LEARNING_RATE, (0.9, 0.99))
        self._window: list[_Step] = []

    def shape(
        self,
        before: OraclePosterior,
        after: OraclePosterior,
        fleets: Bytes,
        shots: Ints,
        dones: Bools,
    ) -> Floats:
        """Return `(games,)` rewards for `shots`, from the positions before and after them."""
        games, ships = np.arange(len(shots)), np.arange(len(self._rules.fleet))
        chances = before.chances[games, :, shots]
        arrays = (
            self._position_features(before),
            self._position_features(after),
            self._ship_features(before, chances),
            (fleets[games, shots, None] == ships + 1) - chances,
            ~dones,
        )
        device = next(self.parameters()).device
        step = _Step(*(torch.tensor(each, dtype=torch.float32, device=device) for each in arrays))
        with torch.no_grad():
            rewards: Floats = self._rewards(step).cpu().numpy()
        self._window.append(_Step(*(each[:_WINDOW_GAMES] for each in step)))
        if len(self._window) == _WINDOW:
            self._learn(_Step(*map(torch.stack, zip(*self._window, strict=True))))
            self._window.clear()
        return rewards

    def _rewards(self, step: _Step) -> Tensor:
        cells = self._rules.cells
        before, after = self.shots_left(torch.stack([step.before, step.after]))
        progress = (before - after * step.goes_on) * (_SHOTS_LEFT_SCALE * cells)
        luck = (self.saving(step.ships) * step.luck).sum(dim=-1) * (_SAVING_SCALE * cells)
        rewards: Tensor = progress - luck - 1
        return rewards

    def _learn(self, steps: _Step) -> None:
        """Shrink the decaying sums of rewards, each of which stops at the end of its game."""
        game = (1 - steps.goes_on).cumsum(dim=0).T - (1 - steps.goes_on.T)
        time = torch.arange(_WINDOW, device=game.device)
        weights = (_DECAY ** (time - time[:, None])).triu() * (game[:, :, None] == game[:, None])
        for _ in range(_UPDATES):
            self._optimizer.zero_grad()
            loss = (weights @ self._rewards(steps).T[..., None]).square().mean()
            loss.backward()  # type: ignore[no-untyped-call]
            self._optimizer.step()

    def _own_features(self, oracle: OraclePosterior) -> Floats:
        lengths = np.array(self._rules.lengths)
        room = oracle.positions * (oracle.hits < lengths) / self._rules.cells
        return np.stack([oracle.hits == 0, room, np.sqrt(room), oracle.hits / lengths], axis=2)

    def _position_features(self, oracle: OraclePosterior) -> Floats:
        own = self._own_features(oracle)
        return np.column_stack([own.reshape(len(own), -1), oracle.open_cells / self._rules.cells])

    def _ship_features(self, oracle: OraclePosterior, chances: Floats) -> Floats:
        """Describe each ship by nothing that depends on where it lies, as others' positions do."""
        hidden = oracle.hits == 0
        games, ships = hidden.shape
        shared = np.column_stack([hidden, oracle.open_cells / self._rules.cells])
        parts = [
            self._own_features(oracle),
            np.stack([10 * chances * hidden, chances * ~hidden], axis=2),
            np.broadcast_to(np.eye(ships), (games, ships, ships)),
            np.broadcast_to(shared[:, None], (games, ships, ships + 1)),
        ]
        return np.concatenate(parts, axis=2)
