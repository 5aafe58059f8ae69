"""One seat of a batch of matches, driven by masked actions. The duel and PettingZoo share it."""

import numpy as np

from ..arrays import NOBODY, Bools, Bytes, Floats, Ints
from ..board import cell_states
from ..boards import Matches
from ..placing import first_ship_mask, placing_masks


class Seat:
    """Turns a player's actions into placements, while ships are left to place, and then shots."""

    def __init__(self, matches: Matches, player: int, place_ships: bool) -> None:
        self._matches, self._player = matches, player
        self.actions = matches.rules.cells * (2 if place_ships else 1)
        # Placing masks take a search, so they are kept from one step to the next.
        self._placing_masks = (
            np.zeros((matches.count, self.actions), np.int8) if place_ships else None
        )
        if place_ships:
            first_ship_mask(matches.rules)

    def placing(self) -> Bools:
        """Return the matches in which this player has ships left to place."""
        return self._matches.placed(self._player) < len(self._matches.rules.fleet)

    def update_masks(self, which: Ints) -> None:
        """Work out where the next ship may go, after a reset or a placement in `which`."""
        if self._placing_masks is not None and len(which := which[self.placing()[which]]):
            matches, player = self._matches, self._player
            layouts, placed = matches.layouts(player)[which], matches.placed(player)[which]
            self._placing_masks[which] = placing_masks(matches.rules, layouts, placed)

    def masks(self) -> Bytes:
        """Return a new array with 1 for each legal action."""
        is_open = self._matches.open_cells(self._matches.side(self._player))
        if self._placing_masks is None:
            return is_open
        firing = np.hstack([is_open, np.zeros_like(is_open)])
        return np.where(self.placing()[:, None], self._placing_masks, firing)

    def act(self, which: Ints, actions: Ints) -> tuple[Floats, Bools, Bools]:
        """Take one action in each of `which`. Return rewards, illegal and out of steps."""
        matches, player = self._matches, self._player
        steps = matches.boards["steps"][matches.side(player)]
        if self._placing_masks is None:
            rewards, illegal = matches.fire(player, which, actions)
        else:
            placing = self.placing()[which]
            illegal = self._placing_masks[which, actions] == 0
            rewards = np.where(illegal, matches.rewards.illegal, 0.0)
            steps[which[placing]] += 1
            matches.place(player, which[placing & ~illegal], actions[placing & ~illegal, None])
            self.update_masks(which[placing & ~illegal])
            firing = ~placing
            rewards[firing], illegal[firing] = matches.fire(player, which[firing], actions[firing])
        return rewards, illegal, steps[which] >= matches.max_steps

    def grids(self, match: int) -> list[Ints]:
        """Return the enemy's grid and the player's own. The enemy fleet shows only at the end."""
        matches, player = self._matches, self._player
        enemy = matches.layouts(1 - player)[match] if matches.winner[match] != NOBODY else ()
        own = matches.layouts(player)[match, : matches.placed(player)[match]]
        return [
            cell_states(matches.observations(player)[match], matches.rules, enemy),
            cell_states(matches.observations(1 - player)[match], matches.rules, own),
        ]
