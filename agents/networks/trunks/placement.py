"""The placement network, which reasons about where whole ships can lie.

Each layer scores every cell for every ship, sums the scores along each position of that ship, and
takes a softmax over positions. Spreading that back over the cells gives a map of where the layer
believes each ship to be, which updates the cells' features. All scores are learned: the network is
told the shapes of the ships, but not what a hit or a miss means for them.

Maps are `(maps, rows, cols, batch)`: with the batch last, sums along rows and columns are small
matrix products over contiguous memory. Features are `(rows * cols * batch, channels)`.

These modules define the network. The kernels in `fused/` compute the same for one that is
unchanged and on the CPU, so a change here needs the same change there.
"""

import numpy as np
import torch
from torch import Tensor, nn

from battleship_env import Plane, Rules
from battleship_env.internal import WAVES, placements, waves

from ..constants import (
    FILTER_GAIN,
    FLOOR,
    GAIN,
    LOG_SCALE,
    MAPS,
    SUMMARIES,
    map_count,
    status_count,
)
from .features import board_maps, status

_OFF_BOARD = -1e4


class _PositionSums(nn.Module):
    """The fixed sums between cells and positions, which are `(ships, 2, rows, cols, batch)`."""

    across: Tensor
    down: Tensor
    off_board: Tensor
    lengths: Tensor

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        table, (rows, cols) = placements(rules), (rules.rows, rules.cols)
        # Every row has the same `(bow, cell)` windows as the first, and so has every column.
        covered = np.stack([table.coverage(ship) for ship in range(len(rules.fleet))])
        buffers = {
            "across": covered[:, None, :cols, :cols].repeat(rows, axis=1),
            "down": covered[:, rules.cells :: cols, ::cols],
            "off_board": ~table.valid.reshape(-1, 2, rows, cols, 1) * _OFF_BOARD,
            "lengths": table.lengths.reshape(-1, 1, 1, 1, 1),
        }
        for name, array in buffers.items():
            tensor = torch.tensor(array, dtype=torch.long if name == "lengths" else torch.float32)
            self.register_buffer(name, tensor.contiguous(), persistent=False)

    def gather(self, cells: Tensor) -> Tensor:
        """Sum each ship's map over each of its positions."""
        down = torch.bmm(self.down, cells.flatten(2)).view_as(cells)
        return torch.stack([self.across @ cells, down], dim=1)

    def spread(self, positions: Tensor) -> Tensor:
        """Sum over the positions that cover each cell, ship by ship."""
        across, down = positions.unbind(1)
        down = torch.bmm(self.down.transpose(1, 2), down.flatten(2)).view_as(down)
        return self.across.transpose(2, 3) @ across + down


class _MeanPool(nn.Module):
    """Global average pooling of `(maps, rows, cols, batch)`, broadcast back over the board."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps.mean((1, 2), keepdim=True).expand_as(maps)


class _CosineFilter(nn.Module):
    """A learned filter on the lowest frequencies of the board's DCT. It begins as the mean."""

    basis: Tensor

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        down, across = (torch.tensor(waves(side)).float() for side in (rules.rows, rules.cols))
        self.register_buffer("basis", torch.kron(down, across), persistent=False)
        self.gains = nn.Parameter(torch.zeros(SUMMARIES, WAVES, WAVES))
        with torch.no_grad():
            self.gains[:, 0, 0] = 0.5 / FILTER_GAIN

    def forward(self, maps: Tensor) -> Tensor:
        gains = (self.gains + self.gains.transpose(1, 2)).flatten(1)[..., None]  # symmetric
        spectra = self.basis @ maps.flatten(1, 2) * (gains * FILTER_GAIN / self.basis.shape[1])
        return (self.basis.t() @ spectra).view_as(maps)


class _Layer(nn.Module):
    """A residual layer. `own` is the ships' planes, and `all_hit` marks fully hit positions."""

    def __init__(self, ships: int, channels: int, pool: nn.Module) -> None:
        super().__init__()
        self.pool = pool
        self.read = nn.Linear(channels, ships + SUMMARIES)
        # Two things that a sum of shared cell features says badly: what a ship's own plane means
        # for it, and that a ship afloat cannot be hit from end to end.
        self.own_plane = nn.Parameter(torch.zeros(()))
        self.all_hit = nn.Parameter(torch.zeros(()))
        self.from_cells = nn.Linear(channels, channels, bias=False)
        self.from_maps = nn.Linear(2 * (ships + 1) + SUMMARIES + 1, channels, bias=False)

    def forward(
        self, cells: Tensor, positions: _PositionSums, own: Tensor, all_hit: Tensor
    ) -> Tensor:
        read = self.read(cells).t().contiguous().view(-1, *own.shape[1:])
        scores, summaries = read.split([own.shape[0], SUMMARIES])
        scores = GAIN * scores.addcmul(GAIN * self.own_plane, own)
        priors = positions.off_board.addcmul(GAIN**2 * self.all_hit, all_hit)
        logits = positions.gather(scores) + priors
        ships = positions.spread(logits.flatten(1, 3).softmax(1).view_as(logits))
        beliefs = torch.cat([ships, ships.sum(0, keepdim=True)])
        logs = (beliefs + FLOOR).log().mul_(LOG_SCALE).add_(1)
        bias = own.new_ones(()).expand_as(own[:1])
        maps = torch.cat([beliefs, logs, self.pool(summaries), bias])
        update: Tensor = self.from_cells(cells) + self.from_maps(maps.flatten(1).t())
        return cells + update.relu_()


class PlacementTrunk(nn.Module):
    """Maps observations to `(batch, channels, rows, cols)` features, alike under reflections."""

    def __init__(self, rules: Rules, channels: int, layers: int, duel: bool) -> None:
        super().__init__()
        self.ships = ships = len(rules.fleet)
        self.positions = _PositionSums(rules)
        self.embed = nn.Linear(map_count(ships) + status_count(ships, duel), channels)
        self.layers = nn.ModuleList(
            _Layer(ships, channels, self._pool(rules)) for _ in range(layers)
        )

    def _pool(self, rules: Rules) -> nn.Module:
        return _MeanPool()

    def forward(self, observations: Tensor) -> Tensor:
        """Return each cell's features."""
        maps = board_maps(observations, self.ships).permute(1, 2, 3, 0).contiguous()
        known = status(observations, self.ships).t().contiguous()
        everywhere = known[:, None, None].expand(-1, *maps.shape[1:])
        cells: Tensor = self.embed(torch.cat([maps, everywhere]).flatten(1).t())
        own = maps[len(MAPS) : len(MAPS) + self.ships]
        hits = observations[:, Plane.HIT].permute(1, 2, 0).contiguous().expand_as(own)
        afloat = known[: self.ships, None, None, None]
        all_hit = (self.positions.gather(hits) == self.positions.lengths) * afloat
        for layer in self.layers:
            cells = layer(cells, self.positions, own, all_hit)
        # Not `unflatten`, after which the older ONNX exporter takes the batch size for fixed.
        return cells.view(*maps.shape[1:], cells.shape[1]).permute(2, 3, 0, 1)


class AdaptiveTrunk(PlacementTrunk):
    """A placement trunk whose filters let it infer a placement bias from the ships found."""

    def _pool(self, rules: Rules) -> nn.Module:
        return _CosineFilter(rules)
