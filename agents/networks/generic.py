"""Ordinary networks, which know nothing of ships."""

import torch
from torch import Tensor, nn

from battleship_env import Rules

from .inputs import board_maps, map_count, status


class ConvNetwork(nn.Module):
    """Residual 3×3 convolutions."""

    def __init__(self, rules: Rules, channels: int = 24, layers: int = 4) -> None:
        super().__init__()
        self.maps = nn.Conv2d(map_count(rules), channels, 3, padding=1)
        self.status = nn.Linear(len(rules.fleet) + 1, channels, bias=False)
        self.layers = nn.ModuleList(
            nn.Conv2d(channels, channels, 3, padding=1) for _ in range(layers)
        )

    def forward(self, observations: Tensor) -> Tensor:
        """Return each cell's features."""
        cells = self.maps(board_maps(observations))
        cells = cells + self.status(status(observations))[..., None, None]
        for layer in self.layers:
            cells = cells + layer(cells.relu())
        return torch.relu(cells)


class MlpNetwork(nn.Module):
    """Dense layers of `channels` units over the flattened board."""

    _FEATURES = 4

    def __init__(self, rules: Rules, channels: int = 256, layers: int = 2) -> None:
        super().__init__()
        width = map_count(rules) * rules.cells + len(rules.fleet) + 1
        stack: list[nn.Module] = []
        for _ in range(layers):
            stack += [nn.Linear(width, channels), nn.ReLU()]
            width = channels
        self.layers = nn.Sequential(*stack, nn.Linear(width, self._FEATURES * rules.cells))

    def forward(self, observations: Tensor) -> Tensor:
        """Return each cell's features."""
        flat = torch.cat([board_maps(observations).flatten(1), status(observations)], dim=1)
        cells: Tensor = self.layers(flat)
        return cells.view(-1, self._FEATURES, *observations.shape[2:])
