"""Recurrent PPO on whole games, which a memory can read in one call, with full gradients."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback

from ...networks.memories import discounted_sums
from .optimizer import gradient_step, gumbel_like
from .ppo import Minibatch
from .recurrent import RecurrentPPO


class WholeGamePPO(RecurrentPPO):
    """A rollout is one game in each environment, from its first shot to its last.

    Only the steps of those games count, and only they pass through the heads.
    """

    probe_stride = 8  # on every step, the probe would take a tenth of the time

    @torch.no_grad()
    def collect_rollouts(self, env: Any, callback: BaseCallback, *_: Any, **__: Any) -> bool:
        """Play the games. Callbacks read the local variables, whose rows are the games `live`."""
        self.policy.set_training_mode(False)
        callback.on_rollout_start()
        new_obs = env.reset()
        steps: list[tuple[torch.Tensor, ...]] = []
        live, moves = np.arange(self.n_envs), np.zeros(self.n_envs, np.int64)
        state = torch.zeros_like(self.state)
        self._fleets = self._tensor(env.hidden_fleets() > 0)
        while len(live):
            obs_tensor, masks = self._tensor(new_obs[live]), self._tensor(env.action_masks()[live])
            all_logits, all_values, _, state = self.policy.network(obs_tensor[None], state)
            log_probs = self.policy.masked(all_logits[0], masks).log_softmax(dim=1)
            actions = (log_probs + gumbel_like(log_probs, self.generator)).argmax(dim=1)
            moves[live] = actions.cpu().numpy()  # the other rows play on, but are never read
            new_obs, rewards, dones, infos = env.step(moves)
            rewards, dones, infos = rewards[live], dones[live], [infos[i] for i in live.tolist()]
            self.num_timesteps += len(live)
            callback.update_locals(locals())
            if not callback.on_step():
                return False
            self._update_info_buffer([infos[row] for row in dones.nonzero()[0]])
            chosen = actions[:, None], log_probs.gather(1, actions[:, None])[:, 0]
            when = self._tensor(len(steps) * self.n_envs + live)
            steps.append((when, obs_tensor, masks, *chosen, all_values[0], self._tensor(rewards)))
            if dones.any():
                going_on = np.flatnonzero(~dones)
                live, state = live[going_on], state.index_select(0, self._tensor(going_on))
        self._last_obs = new_obs
        self._steps = [torch.cat(column) for column in zip(*steps, strict=True)]
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        """Make `n_epochs` passes, in minibatches of whole games with about `batch_size` steps."""
        self.policy.set_training_mode(True)
        when, observations, masks, actions, log_probs, values, rewards = self._steps
        count, games, config = len(when), self.n_envs, self.config

        def padded(column: torch.Tensor, fill: int = 0) -> torch.Tensor:
            """Return `(steps of the longest game, games, ...)`."""
            table = column.new_full(((int(when[-1]) // games + 1) * games, *column.shape[1:]), fill)
            return table.index_copy_(0, when, column).unflatten(0, (-1, games))  # type: ignore[no-any-return,no-untyped-call]

        # GAE. A game's cap is its real end, so nothing bootstraps there.
        following = torch.cat([padded(values)[1:], values.new_zeros(1, games)])
        errors = padded(rewards - values) + config.gamma * following
        advantages = discounted_sums(errors, config.gamma * config.gae_lambda, backward=True)
        advantages = advantages.flatten()[when]
        columns = masks, actions, log_probs, advantages, advantages + values
        sequences, row_of = padded(observations), padded(torch.arange(count).to(when), -1)

        parts = min(max(round(count / config.batch_size), 1), games)
        orders = (torch.randperm(games, generator=self.generator) for _ in range(config.n_epochs))
        minibatches = [part for order in orders for part in order.to(when).tensor_split(parts)]
        for update, chosen in enumerate(minibatches):
            table = row_of[:, chosen]
            length = int((table >= 0).any(dim=1).sum())
            played = (table >= 0).flatten().nonzero()[:, 0]
            rows = table.flatten()[played]
            features = self.policy.network.read_games(sequences[:length].index_select(1, chosen))
            is_open, *rest = (column.index_select(0, rows) for column in columns)
            features = features.flatten(0, 1).index_select(0, played)
            output = self.policy.outputs(features, is_open, self.stride)
            fleets = self._fleets.index_select(0, chosen[played % len(chosen)])
            batch = Minibatch._make([None, is_open, None, *rest, fleets, None])
            gradient_step(self, self.loss(output, batch), count, (update + 0.5) / len(minibatches))

    def _tensor(self, array: Any) -> torch.Tensor:
        return torch.as_tensor(array, device=self.device)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_steps", "_fleets"]
