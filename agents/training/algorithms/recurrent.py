"""Masked recurrent PPO: the on-policy loop with a recurrent policy, and a probe of its state."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from ...networks.constants import MASKED_LOGIT
from ...networks.feed_forward import NetworkOutput
from ...networks.recurrent import RecurrentNetwork
from ...networks.shooters import RecurrentShooter
from ..config import RecurrentConfig
from ..envs.sb3_env import NativeVecEnv
from .losses import Losses
from .ppo import Minibatch, OnPolicyLoop, SamplingPolicy, ppo_loss


class RecurrentPolicy(SamplingPolicy):
    """Masks reach only the logits. A `probe` head passes no gradient back to the recurrent core."""

    _last_state: Any = None

    def __init__(
        self, *spaces: Any, network: RecurrentNetwork, use_mask: bool, probe: bool = True
    ) -> None:
        super().__init__(*spaces, network=network, temperature=1.0)
        self.use_mask, self.probe, self.state_size = use_mask, probe, network.state_size

    def unroll(
        self, observations: Tensor, masks: Tensor, starts: Tensor, state: Tensor
    ) -> tuple[NetworkOutput, Tensor]:
        """Run the games on from `state`, which is zeroed wherever a new game starts."""
        shape = (len(observations) // len(state), len(state))
        sequences = self.network(observations.view(*shape, -1), state, starts.view(shape))
        logits, values, features = (each.flatten(0, 1) for each in sequences[:3])
        return self._output(logits, values, features, masks), sequences.state

    def outputs(self, features: Tensor, masks: Tensor, stride: int) -> NetworkOutput:
        """Return the heads' outputs for rows of features, the occupancy's for every `stride`th."""
        logits, values = self.network.heads(features)
        return self._output(logits, values, features[::stride], masks)

    def masked(self, logits: Tensor, masks: Tensor) -> Tensor:
        """Rule out the cells already fired at, if the run has the mask."""
        return logits.masked_fill(masks == 0, MASKED_LOGIT) if self.use_mask else logits

    def _output(
        self, logits: Tensor, values: Tensor, features: Tensor, masks: Tensor
    ) -> NetworkOutput:
        occupancy = self.network.occupancy_head(features.detach() if self.probe else features)
        return NetworkOutput(self.masked(logits, masks), occupancy, values)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Any, Any]:
        """Return actions and the next state, which holds the recurrent state and the cells fired.

        SB3's `EvalCallback` gives no masks, so a policy that trained with them uses those cells.
        `MaskableEvalCallback` gives `episode_start` but drops the state, so the last one is kept.
        """
        observations, is_batch = self.obs_to_tensor(observation)
        assert isinstance(observations, Tensor)
        agent, games = RecurrentShooter(self.network, float(not deterministic)), len(observations)
        goes_on = np.reshape(True if episode_start is None else np.equal(episode_start, 0), (-1, 1))
        if state is None and episode_start is not None and goes_on.any():
            state = self._last_state
        sizes = self.state_size, agent.rules.cells
        hidden, fired = (a * goes_on for a in state or [np.zeros((games, n), "f") for n in sizes])
        if action_masks is None:
            action_masks = fired * self.use_mask == 0
        masks, rng = np.reshape(action_masks, fired.shape), np.random.default_rng()
        actions, hidden = agent.act_with_state(observations.cpu().numpy(), masks, hidden, rng)
        fired[np.arange(games), actions] = 1
        self._last_state = hidden, fired
        return actions if is_batch else actions[0], self._last_state


class RecurrentPPO(OnPolicyLoop):
    """PPO with truncated backpropagation through time, and a head that predicts the fleet."""

    config: RecurrentConfig
    policy: RecurrentPolicy
    probe_stride = 1  # a probe learns from one step in so many

    def __init__(
        self, config: RecurrentConfig, env: NativeVecEnv, network: RecurrentNetwork
    ) -> None:
        options = {"use_mask": config.use_mask, "probe": not config.occupancy_coef}
        sized = config.model_copy(update={"n_steps": config.n_steps or 1})  # for SB3's buffer
        super().__init__(sized, env, RecurrentPolicy, network=network, **options)
        self.config, self.stride = config, self.probe_stride if options["probe"] else 1

    def label(self, env: NativeVecEnv) -> Sequence[Any]:
        """Return the true fleets. No loss here reads targets for the actions."""
        return env.hidden_fleets() > 0, np.empty((self.n_envs, 0))

    def loss(self, output: NetworkOutput, batch: Minibatch) -> Losses:
        """Return PPO's loss plus the occupancy head's cross-entropy."""
        loss, logged = ppo_loss(self.config, self.policy.log_probs(output), output.value, batch)
        fleets, is_open = (each[:: self.stride].float() for each in (batch.occupancy, batch.masks))
        errors = functional.binary_cross_entropy_with_logits(
            output.occupancy, fleets, reduction="none"
        )
        for name, cells in (("probe_fired", 1 - is_open), ("probe_open", is_open)):
            logged[name] = (errors * cells).sum() / cells.sum().clamp(min=1)
        return loss + (self.config.occupancy_coef or 1.0) * errors.mean(), logged
