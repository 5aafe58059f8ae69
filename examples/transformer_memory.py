"""A memory of your own: one causal transformer block, with a key-value cache as its state.

From this folder: battleship train memory-popgym network=transformer_memory:Transformer
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from battleship_agents import evaluate, train
from battleship_env.rules import RulesLike


class Transformer(nn.Module):
    """Attends over the last `context` steps, with ALiBi's penalty for distance in each head."""

    def __init__(self, channels: int, heads: int = 4, context: int = 64) -> None:
        super().__init__()
        self.heads, self.context, self.width = heads, context, channels // heads
        self.project = nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, 3 * channels))
        self.out = nn.Linear(channels, channels)
        self.slopes = nn.Parameter(torch.logspace(-3, 0, heads)[:, None, None])

    def initial_state(self, games: int) -> dict[str, Tensor]:
        """Return an empty cache, whose newest entry is the last."""
        cache = torch.zeros(2, games, self.heads, self.context, self.width)
        return {"keys": cache[0], "values": cache[1], "steps": torch.zeros(games, dtype=torch.long)}

    def forward(self, inputs: Tensor, state: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        """Take one step, as in play."""
        query, key, value = self._project(inputs[None])
        keys = torch.cat([state["keys"][:, :, 1:], key], dim=2)
        values = torch.cat([state["values"][:, :, 1:], value], dim=2)
        ages = torch.arange(self.context, device=inputs.device).flip(0)[None]
        seen = ages <= state["steps"][:, None, None, None]
        outputs = inputs + self._attend(query, keys, values, ages, seen)[0]
        return outputs, {"keys": keys, "values": values, "steps": state["steps"] + 1}

    def sequence(self, inputs: Tensor) -> Tensor:
        """Read `(steps, games, channels)` at once, as in training on whole games."""
        steps = torch.arange(len(inputs), device=inputs.device)
        ages = steps[:, None] - steps
        seen = (ages >= 0) & (ages < self.context)
        return inputs + self._attend(*self._project(inputs), ages, seen)

    def _project(self, inputs: Tensor) -> Tensor:
        """Return queries, keys and values: `(3, games, heads, steps, width)`."""
        return self.project(inputs).unflatten(2, (3, self.heads, -1)).permute(2, 1, 3, 0, 4)

    def _attend(self, query: Tensor, keys: Tensor, values: Tensor, ages: Tensor, seen: Tensor):
        bias = torch.where(seen, -self.slopes * ages, -torch.inf)
        mixed = scaled_dot_product_attention(query, keys, values, bias)
        return self.out(mixed.permute(2, 0, 1, 3).flatten(2))


def main(rules: RulesLike | None = None, steps: int = 200_000, games: int = 1000) -> None:
    """Train on a 5x5 board with the mask, and compare the result with random fire."""
    rules = rules or {"rows": 5, "cols": 5, "fleet": [3, 2]}
    options = {"channels": 32, "encoder": "token", "blocks": 1, "context": 16}
    keys = {"n_steps": None, "n_envs": 64, "gamma": 0, "total_timesteps": steps}
    run = train("memory", rules=rules, network=Transformer, network_kwargs=options, **keys)
    print(evaluate({"transformer": run.agent, "random": "random"}, games=games))


if __name__ == "__main__":
    main()
