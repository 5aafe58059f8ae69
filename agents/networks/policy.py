"""Our network as a stable-baselines3 policy.

Saved models name this module and rebuild the policy from its arguments, so neither the module's
path nor the arguments' defaults may change.
"""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable import distributions
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from battleship_env import DuelPlane, InputError, Rules
from battleship_env.internal import (
    RulesLike,
    as_rules,
    checked,
    describe_rules,
    game_tag,
    observation_shape,
    quote,
    rules_to_data,
)

from ..support.importing import import_path_of
from .constants import MASKED_LOGIT
from .feed_forward import Network
from .fused.autograd import is_tracing
from .options import trunk_name

Distribution = distributions.MaskableCategoricalDistribution


class BattleshipPolicy(MaskableActorCriticPolicy):
    """The network of our own agents, for stock `MaskablePPO`.

    It reads the `board` or the `duel` view as the environments give it, neither flattened nor
    normalised, and never fires at a closed cell, even without masks. Where the agent places its
    own ships, it also learns a logit for each position of each ship; that does need the masks.

    Args:
        observation_space: Given by the algorithm, like the next two.
        action_space: The cells, or twice as many with `place_ships`.
        lr_schedule: The learning rate, as a function of the share of the run that is left.
        rules: Needed only where a wrapper has replaced the environment's observation space.
        network: `placement`, `adaptive`, `conv`, `mlp`, or your trunk's class or `module:Class`.
        network_kwargs: Arguments of the network: `channels` and `layers` for the built-in ones.
        temperature: The softmax temperature of the network's logits.
        optimizer_class: The optimiser, as for any policy.
        optimizer_kwargs: Its arguments.
        use_sde: Passed by `PPO` and `A2C`, which refuse it for discrete actions.
    """

    @checked
    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        rules: RulesLike | None = None,
        network: str | Callable[..., nn.Module] = "placement",
        network_kwargs: Mapping[str, Any] | None = None,
        temperature: float = 0.1,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
        use_sde: bool = False,
    ) -> None:
        self.rules = _rules_of(observation_space) if rules is None else as_rules(rules)
        places = _check_spaces(observation_space, action_space, self.rules)
        if not temperature > 0:
            raise InputError(f"the policy's temperature must be more than 0, not {temperature}")
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            optimizer_class=optimizer_class,
            optimizer_kwargs=optimizer_kwargs,
        )
        self.temperature = temperature
        view = "board" if observation_space.shape == observation_shape(self.rules) else "duel"
        trunk = import_path_of(network) if callable(network) else trunk_name(network)
        self.network = Network(self.rules, trunk, network_kwargs or {}, view)
        positions = torch.zeros(len(self.rules.fleet), 2 * self.rules.cells)
        self.placing = nn.Parameter(positions) if places else None
        arguments = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = optimizer_class(self.parameters(), **arguments)

    def _build(self, lr_schedule: Schedule) -> None:
        """Build none of the stock layers."""

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            "lr_schedule": self._dummy_schedule,
            "rules": rules_to_data(self.rules),
            "network": self.network.trunk_name,
            "network_kwargs": self.network.options,
            "temperature": self.temperature,
            "optimizer_class": self.optimizer_class,
            "optimizer_kwargs": self.optimizer_kwargs,
        }

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return actions, the positions' values and the actions' log probabilities."""
        distribution, values = self._read(obs, action_masks)
        actions = distribution.get_actions(deterministic=deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """Return the positions' values, the actions' log probabilities and the entropy."""
        distribution, values = self._read(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Distribution:
        """Return the distribution over actions."""
        return self._read(obs, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        """Return the positions' values: `(batch, 1)`."""
        return self._read(obs, None)[1]

    def _read(self, observations: Tensor, masks: Any) -> tuple[Distribution, Tensor]:
        if not is_tracing() and (observations.min() < 0 or observations.max() > 1):
            raise InputError(
                "BattleshipPolicy reads planes of 0 and 1, but was given other values. If they "
                "come from VecNormalize, give that norm_obs=False"
            )
        output = self.network(observations)
        logits = output.preferences / self.temperature
        if self.placing is not None:
            next_ship = observations[:, DuelPlane.PLACING].flatten(1)[:, : len(self.rules.fleet)]
            shots = torch.cat([logits, torch.full_like(logits, MASKED_LOGIT)], dim=1)
            positions = next_ship.float() @ self.placing
            logits = torch.where(next_ship.bool().any(1, keepdim=True), positions, shots)
        distribution = Distribution(logits.shape[1])
        checks = False if is_tracing() else None  # a graph cannot branch on values
        distribution.distribution = distributions.MaskableCategorical(None, logits, checks, masks)
        return distribution, output.value[:, None]


def _rules_of(space: spaces.Space[Any]) -> Rules:
    if (tag := game_tag(space)) is None:
        raise InputError(
            f"the observation space, {quote(space)}, does not say which rules it belongs to. "
            "BattleshipPolicy reads the environment's own planes, neither flattened nor stacked; "
            "if they are, pass policy_kwargs={'rules': ...}"
        )
    return tag.rules


def _check_spaces(
    observations: spaces.Space[Any], actions: spaces.Space[Any], rules: Rules
) -> bool:
    """Refuse spaces that the network cannot serve. Return whether the agent places its ships."""
    board, duel = observation_shape(rules), observation_shape(rules, duel=True)
    if observations.shape not in (board, duel):
        raise InputError(
            f"BattleshipPolicy needs the board: the view `board`, of shape {board}, or `duel`, of "
            f"shape {duel}, under {describe_rules(rules)} rules, not {quote(observations)}. "
            "Without the board, use MlpPolicy, RecurrentPPO's MlpLstmPolicy or the memory config"
        )
    places = observations.shape == duel and actions == spaces.Discrete(2 * rules.cells)
    if not places and actions != spaces.Discrete(rules.cells):
        raise InputError(f"BattleshipPolicy fires at {rules.cells} cells, not at {quote(actions)}")
    return places
