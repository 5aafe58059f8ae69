"""The losses that label every cell of a board, which all the algorithms share."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from battleship_env import Plane

from ..networks.network import Network, Output
from .config.learners import RewardConfig
from .vec_env import TrainingEnv


def occupancy_loss(output: Output, observations: Tensor, occupancy: Tensor) -> Tensor:
    """Return the cross-entropy of the predicted fleet, over the cells not yet answered."""
    unknown = (observations[:, Plane.OPEN] + observations[:, Plane.CALLED]).flatten(1).float()
    total = functional.binary_cross_entropy_with_logits(
        output.occupancy, occupancy, unknown, reduction="sum"
    )
    return total / unknown.sum()


def worth_loss(output: Output, observations: Tensor, worth: Tensor) -> Tensor:
    """Return the Poisson loss of the preferences as logs of `worth`, over the open cells.

    It is least where they give the mean worth. Unlike a squared error, it weighs the small worths
    of the hunt by their ratios, and ratios are what decide a shot. Closed cells add nothing, as
    both their worth and the exponential of their preference are 0.
    """
    preferences = output.preferences
    total = (preferences.exp() - worth.clamp(min=0) * preferences).sum()
    return total / observations[:, Plane.OPEN].sum()


def divergence(target: Tensor, output: Output, temperature: float) -> Tensor:
    """Return the KL divergence from a `target` distribution over cells to the network's own."""
    log_probs = (output.preferences / temperature).log_softmax(dim=1)
    return functional.kl_div(log_probs, target, reduction="batchmean")


class CellLosses(nn.Module):
    """What PPO and DQN add to their own loss.

    It is a module of the policy, so that the anchor and the critic are saved with that.
    """

    def __init__(self, config: RewardConfig, network: Network, env: TrainingEnv) -> None:
        super().__init__()
        self._config, self._uniform, self.critic = config, env.uniform, env.critic
        anchored = config.anchor_coef is not None
        self.anchor = copy.deepcopy(network).requires_grad_(False) if anchored else None

    def forward(
        self, output: Output, observations: Tensor, occupancy: Tensor, worth: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the weighted sum of the losses, and each one by its name."""
        config = self._config
        losses = {"occupancy_loss": occupancy_loss(output, observations, occupancy)}
        total = config.occupancy_coef * losses["occupancy_loss"]
        if config.anchor_coef:
            losses["anchor_loss"] = self._anchor_loss(output, observations)
            total = total + config.anchor_coef * losses["anchor_loss"]
        elif config.worth_coef:
            losses["worth_loss"] = worth_loss(output, observations, worth)
            total = total + config.worth_coef * losses["worth_loss"]
        return total, losses

    def _anchor_loss(self, output: Output, observations: Tensor) -> Tensor:
        """Hold the network to what the anchor would fire at.

        Where fleets are not uniform there is more to learn about where they hide. The anchor is
        then lent the network's own beliefs, so that it holds only its way of searching.
        """
        assert self.anchor is not None
        temperature = self._config.exploration_temperature
        with torch.no_grad():
            old = self.anchor.eval()(observations)
            preferences = old.preferences
            if not self._uniform:
                preferences = preferences - functional.logsigmoid(old.occupancy)
        if not self._uniform:
            # Beliefs get no gradient here. The target would follow them, so they would run away.
            beliefs = functional.logsigmoid(output.occupancy)
            preferences = preferences + beliefs.detach()
            output = output._replace(preferences=output.preferences - beliefs + beliefs.detach())
        return divergence((preferences / temperature).softmax(dim=1), output, temperature)
