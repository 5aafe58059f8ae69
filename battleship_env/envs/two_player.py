"""Two-player games that are driven by `Discrete` actions. The duel and PettingZoo share them."""

from collections.abc import Mapping

import numpy as np

from ..arrays import NOBODY, Bools, Bytes, Floats, Ints
from ..core.rewards import DUEL_REWARDS, resolve_rewards
from ..core.state import Matches
from ..notation.board import cell_states
from ..placement.masks import first_ship_mask, placing_masks
from ..rules import Rules


class TwoPlayerGames(Matches):
    """Matches in which a player's action places its next ship, if one is left, and else fires.

    Attributes:
        actions: The size of the action space, which `place_ships` doubles.
    """

    def __init__(
        self,
        rules: Rules,
        count: int,
        rewards: Mapping[str, float] | None,
        max_steps: int | None,
        place_ships: bool,
    ) -> None:
        super().__init__(rules, count, resolve_rewards(rewards, DUEL_REWARDS), max_steps)
        self.place_ships, self.actions = place_ships, rules.cells * (2 if place_ships else 1)
        # `(2, count, actions)`. These take a search, so they are kept from one step to the next.
        self._placing_masks = np.zeros((2, count * place_ships, self.actions), np.int8)
        if place_ships:
            first_ship_mask(rules)  # refuses a fleet that is too dense

    def begin(self, which: Ints, first: Ints, layouts: Mapping[int, Ints]) -> None:
        """Start the games `which`. A player with no `(games, ships)` layouts places by actions."""
        self.start(which, first)
        for player in (0, 1):
            if player in layouts:
                self.place(player, which, layouts[player])
            else:
                self._update_masks(player, which)

    def placing(self, player: int) -> Bools:
        """Return the games in which `player` has ships left to place."""
        return self.placed(player) < len(self.rules.fleet)

    def masks(self, player: int) -> Bytes:
        """Return a new `(count, actions)` array with 1 for each legal action."""
        is_open = self.open_cells(self.side(player))
        if not self.place_ships:
            return is_open
        firing = np.hstack([is_open, np.zeros_like(is_open)])
        return np.where(self.placing(player)[:, None], self._placing_masks[player], firing)

    def act(self, player: int, which: Ints, actions: Ints) -> tuple[Floats, Bools, Bools]:
        """Take one action in each of `which`. Return rewards, illegal and truncated."""
        steps = self.boards["steps"][self.side(player)]
        if not self.place_ships:
            rewards, illegal = self.fire(player, which, actions)
        else:
            placing = self.placing(player)[which]
            illegal = self._placing_masks[player, which, actions] == 0
            rewards = np.where(illegal, self.rewards.illegal, 0.0)
            steps[which[placing]] += 1
            placed, firing = placing & ~illegal, ~placing
            self.place(player, which[placed], actions[placed, None])
            self._update_masks(player, which[placed])
            rewards[firing], illegal[firing] = self.fire(player, which[firing], actions[firing])
        return rewards, illegal, steps[which] >= self.max_steps

    def grids(self, player: int, game: int) -> list[Ints]:
        """Return cell states of the enemy's grid, whose fleet shows at the end, and of its own."""
        enemy = self.layouts(1 - player)[game] if self.winner[game] != NOBODY else ()
        own = self.layouts(player)[game, : self.placed(player)[game]]
        return [
            cell_states(self.observations(player)[game], self.rules, enemy),
            cell_states(self.observations(1 - player)[game], self.rules, own),
        ]

    def _update_masks(self, player: int, which: Ints) -> None:
        """Work out where the player's next ship may go in the games `which`."""
        if len(which := which[self.placing(player)[which]]):
            layouts, placed = self.layouts(player)[which], self.placed(player)[which]
            self._placing_masks[player, which] = placing_masks(self.rules, layouts, placed)
