"""Convolutional and dense trunks, which know nothing of ships."""

import torch
from torch import Tensor, nn

from battleship_env import Rules

from ..constants import map_count, status_count
from .features import board_maps, status


class ConvTrunk(nn.Module):
    """Residual 3×3 convolutions."""

    def __init__(self, rules: Rules, channels: int, layers: int, duel: bool) -> None:
        super().__init__()
        self.ships = len(rules.fleet)
        self.maps = nn.Conv2d(map_count(self.ships), channels, 3, padding=1)
        self.status = nn.Linear(status_count(self.ships, duel), channels, bias=False)
        self.layers = nn.ModuleList(
            nn.Conv2d(channels, channels, 3, padding=1) for _ in range(layers)
        )

    def forward(self, observations: Tensor) -> Tensor:
        """Return each cell's features."""
        cells = self.maps(board_maps(observations, self.ships))
        cells = cells + self.status(status(observations, self.ships))[..., None, None]
        for layer in self.layers:
            cells = cells + layer(cells.relu())
        return torch.relu(cells)


class MlpTrunk(nn.Module):
    """Dense layers of `channels` units over the flattened board."""

    _FEATURES = 4

    def __init__(self, rules: Rules, channels: int, layers: int, duel: bool) -> None:
        super().__init__()
        self.ships = len(rules.fleet)
        width = map_count(self.ships) * rules.cells + status_count(self.ships, duel)
        stack: list[nn.Module] = []
        for _ in range(layers):
            stack += [nn.Linear(width, channels), nn.ReLU()]
            width = channels
        self.layers = nn.Sequential(*stack, nn.Linear(width, self._FEATURES * rules.cells))

    def forward(self, observations: Tensor) -> Tensor:
        """Return each cell's features."""
        maps = board_maps(observations, self.ships).flatten(1)
        flat = torch.cat([maps, status(observations, self.ships)], dim=1)
        cells: Tensor = self.layers(flat)
        return cells.view(-1, self._FEATURES, *observations.shape[2:])
