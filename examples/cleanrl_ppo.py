"""Masked PPO on the native batch, in one file that reads from top to bottom, as CleanRL's do.

It needs only torch and the environment. The toolkit comes in at the end, to measure the result.
"""

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from battleship_agents import evaluate
from battleship_env import Plane
from battleship_env.rules import RulesLike

NUM_ENVS, NUM_STEPS, MINIBATCH = 64, 16, 128
LEARNING_RATE, CLIP, ENTROPY_WEIGHT = 0.003, 0.2, 0.02
GAMMA, LAMBDA = 0.3, 0.5  # later hits are mostly luck, so a short horizon learns fastest


class Agent(nn.Module):
    """Convolutions that give each cell a logit and a share of the position's value."""

    def __init__(self, planes: int, channels: int = 16) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(planes, channels, 5, padding=2),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels, 2, 1),
        )

    def forward(self, observations: Tensor) -> tuple[Categorical, Tensor]:
        """Return the distribution over the open cells, and the value."""
        logits, values = self.layers(observations.float()).flatten(2).unbind(1)
        closed = observations[:, Plane.OPEN].flatten(1) == 0  # this plane is the action mask
        return Categorical(logits=logits.masked_fill(closed, -1e8)), values.mean(1)

    @torch.no_grad()
    def act(self, observations: np.ndarray, rng: object = None) -> np.ndarray:
        """Return the likeliest cells. This one method makes the module an agent of the toolkit."""
        return self(torch.tensor(observations))[0].logits.argmax(1).numpy()


def main(rules: RulesLike = "classic", steps: int = 300_000, games: int = 2000) -> Agent:
    """Train, and print the agent's shots beside those of two baselines."""
    torch.manual_seed(0)
    envs = gym.make_vec(
        "Battleship-v0",
        NUM_ENVS,
        rules=rules,
        rewards={"hit": 1, "miss": 0},
        autoreset_mode="SameStep",  # every step is then a real shot
    )
    agent = Agent(planes=envs.single_observation_space.shape[0])
    optimizer = torch.optim.Adam(agent.parameters())
    observations = torch.tensor(envs.reset(seed=0)[0])

    for done in range(0, steps, NUM_ENVS * NUM_STEPS):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / steps)

        # Play.
        seen = torch.zeros(NUM_STEPS, *observations.shape, dtype=torch.int8)
        actions = torch.zeros(NUM_STEPS, NUM_ENVS, dtype=torch.long)
        log_probs, rewards, going_on = torch.zeros(3, NUM_STEPS, NUM_ENVS)
        values = torch.zeros(NUM_STEPS + 1, NUM_ENVS)
        with torch.no_grad():
            for step in range(NUM_STEPS):
                seen[step] = observations
                choice, values[step] = agent(observations)
                actions[step] = choice.sample()
                log_probs[step] = choice.log_prob(actions[step])
                # Legal shots end a game before its step cap, so none is ever truncated.
                planes, reward, terminated, _, _ = envs.step(actions[step].numpy())
                observations = torch.tensor(planes)
                rewards[step], going_on[step] = torch.tensor(reward), torch.tensor(~terminated)
            values[-1] = agent(observations)[1]

        # Estimate the advantages.
        advantages = rewards + GAMMA * going_on * values[1:] - values[:-1]
        for step in reversed(range(NUM_STEPS - 1)):
            advantages[step] += GAMMA * LAMBDA * going_on[step] * advantages[step + 1]
        returns = advantages + values[:-1]
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

        # Learn, in one pass: new games cost less than a second pass gains.
        rollout = [each.flatten(0, 1) for each in (seen, actions, log_probs, advantages, returns)]
        for rows in torch.randperm(NUM_ENVS * NUM_STEPS).split(MINIBATCH):
            position, action, old_log_prob, advantage, target = (each[rows] for each in rollout)
            choice, value = agent(position)
            ratio = (choice.log_prob(action) - old_log_prob).exp()
            gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            loss = 0.5 * (value - target) ** 2 - gain - ENTROPY_WEIGHT * choice.entropy()
            optimizer.zero_grad()
            loss.mean().backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
            optimizer.step()

    print(evaluate({"mine": agent, "hunt": "hunt", "random": "random"}, rules, games=games))
    return agent


if __name__ == "__main__":
    main()
