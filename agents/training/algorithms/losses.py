"""The auxiliary losses, which have a label for every cell of a board."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from battleship_env import Plane

from ...networks.feed_forward import Network, NetworkOutput
from ..config.learners import RewardConfig
from ..envs.labelled import TrainingEnv

Losses = tuple[Tensor, dict[str, Tensor]]
"""The loss to descend on, and figures to log by their names."""


def occupancy_loss(output: NetworkOutput, observations: Tensor, occupancy: Tensor) -> Tensor:
    """Return the cross-entropy of the predicted fleet, over the cells not yet answered."""
    unknown = (observations[:, Plane.OPEN] + observations[:, Plane.CALLED]).flatten(1).float()
    total = functional.binary_cross_entropy_with_logits(
        output.occupancy, occupancy, unknown, reduction="sum"
    )
    return total / unknown.sum()


def reward_loss(output: NetworkOutput, observations: Tensor, rewards: Tensor) -> Tensor:
    """Return the Poisson loss of the logits as logs of the expected `rewards`, over open cells.

    Unlike a squared error, it weighs the small rewards of the search by their ratios, and ratios
    are what decide a shot. Closed cells add nothing: both their reward and its prediction are 0.
    """
    total = (output.preferences.exp() - rewards.clamp(min=0) * output.preferences).sum()
    return total / observations[:, Plane.OPEN].sum()


def kl_divergence(target: Tensor, output: NetworkOutput, temperature: float) -> Tensor:
    """Return the KL divergence from a `target` distribution over cells to the network's own."""
    log_probs = (output.preferences / temperature).log_softmax(dim=1)
    return functional.kl_div(log_probs, target, reduction="batchmean")


class AuxiliaryLosses(nn.Module):
    """What PPO and DQN add to their own loss.

    It is a module of the policy, so that the anchor and the reward shaper are saved with it.
    """

    def __init__(self, config: RewardConfig, network: Network, env: TrainingEnv) -> None:
        super().__init__()
        self._config, self._uniform = config, env.uniform
        self.critic = env.shaper  # stored runs have its weights under this name
        anchored = config.anchor_coef is not None
        self.anchor = copy.deepcopy(network).requires_grad_(False) if anchored else None

    def forward(
        self, output: NetworkOutput, observations: Tensor, occupancy: Tensor, rewards: Tensor
    ) -> Losses:
        """Return the weighted sum of the losses, and each one by its name."""
        config = self._config
        losses = {"occupancy_loss": occupancy_loss(output, observations, occupancy)}
        total = config.occupancy_coef * losses["occupancy_loss"]
        if config.anchor_coef:
            losses["anchor_loss"] = self._anchor_loss(output, observations)
            total = total + config.anchor_coef * losses["anchor_loss"]
        elif config.expected_reward_coef:
            losses["worth_loss"] = reward_loss(output, observations, rewards)  # stored curves' tag
            total = total + config.expected_reward_coef * losses["worth_loss"]
        return total, losses

    def _anchor_loss(self, output: NetworkOutput, observations: Tensor) -> Tensor:
        """Hold the network to what the anchor would fire at.

        Where fleets are not uniform there is more to learn about where they hide. The anchor is
        then lent the network's own beliefs, so that it holds only its way of searching.
        """
        assert self.anchor is not None
        temperature = self._config.exploration_temperature
        with torch.no_grad():
            old = self.anchor.eval()(observations)
        logits = old.preferences
        if not self._uniform:
            # Beliefs get no gradient here. The target would follow them, so they would run away.
            beliefs = functional.logsigmoid(output.occupancy)
            logits = logits - functional.logsigmoid(old.occupancy) + beliefs.detach()
            output = output._replace(preferences=output.preferences - beliefs + beliefs.detach())
        return kl_divergence((logits / temperature).softmax(dim=1), output, temperature)
