"""A whole algorithm of your own: PQN, Q-learning with parallel games and no replay buffer.

    battleship train examples/pqn.yaml
    battleship sweep examples/pqn.yaml q_lambda=0,0.5,0.9 --seeds 3

It follows "Simplifying Deep Temporal Difference Learning" (Gallici and others, 2024): short
rollouts, Q(lambda) targets and no target network. It learns from hits alone, with no other label.
"""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from battleship_agents import Learner, evaluate, train


class PQN(Learner):
    """Fits Q-values to the lambda-returns of an epsilon-greedy rollout."""

    defaults: ClassVar = {
        "n_steps": 8,
        "learning_rate": 0.005,
        "gamma": 0.3,
        "q_lambda": 0.5,
        "final_epsilon": 0.05,
        "exploration_fraction": 0.3,
        "rewards": {"hit": 1, "miss": 0},  # a key of every learner, with another default
    }

    def __init__(self, config: Any, network: nn.Module, games: Any) -> None:
        super().__init__(config, network, games)
        self.optimizer = torch.optim.Adam(network.parameters(), config.learning_rate)

    def q_values(self, observations: Tensor) -> Tensor:
        """Return `(games, cells)`. Rewards are never negative, so closed cells' 0 is the least."""
        return self.network(observations).preferences.exp()

    def update(self) -> dict[str, float]:
        """Play one rollout, and make one pass over it."""
        config = self.config
        observations, actions, targets = self.play()
        self.optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - self.games.progress)
        losses = []
        for rows in torch.randperm(len(actions)).split(config.batch_size):
            chosen = self.q_values(observations[rows]).gather(1, actions[rows, None])[:, 0]
            # The Poisson loss is least at the mean target too, and tells small values apart.
            loss = nn.functional.poisson_nll_loss(chosen, targets[rows], log_input=False)
            self.optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self.optimizer.step()
            losses.append(loss.item())
        return {"td_loss": sum(losses) / len(losses), "mean_target": targets.mean().item()}

    @torch.no_grad()
    def play(self) -> tuple[Tensor, ...]:
        """Return the observations, actions and targets of `n_steps` steps of every game."""
        config, games = self.config, self.games
        epsilon = max(1 - games.progress / config.exploration_fraction, config.final_epsilon)
        steps = []
        for _ in range(config.n_steps):
            observations = games.observations
            values, greedy = self.q_values(observations).masked_fill(~games.masks, -1).max(dim=1)
            at_random = torch.multinomial(games.masks.float(), 1)[:, 0]
            actions = torch.where(torch.rand_like(values) < epsilon, at_random, greedy)
            steps.append((observations, actions, values, *games.step(actions)))
        observations, actions, values, rewards, dones = map(torch.stack, zip(*steps, strict=True))

        targets = torch.empty_like(rewards)
        future = self.q_values(games.observations).amax(dim=1)
        for step in reversed(range(config.n_steps)):
            targets[step] = rewards[step] + config.gamma * future * ~dones[step]
            future = torch.lerp(values[step], targets[step], config.q_lambda)
        return observations.flatten(0, 1), actions.flatten(), targets.flatten()


def main(rules: Any = "classic", steps: int = 100_000, games: int = 2000) -> None:
    """Train from Python, where `algorithm` may be the class itself."""
    run = train({"algorithm": PQN}, rules=rules, total_timesteps=steps, progress=True)
    print(evaluate({"pqn": run.agent, "parity": "parity"}, rules, games=games))


if __name__ == "__main__":
    main()
