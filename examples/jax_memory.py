"""Learn POPGym's Battleship inside one `jax.jit`, and score the result with `evaluate`.

The memory is a decaying sum of embeddings, one for each pair of a cell and its answer. The method
is advantage actor-critic on whole games, with a reward of 1 for a hit and a discount of 0. It needs
the extra `jax`, and no other JAX library.
"""

import jax
import jax.numpy as jnp
import numpy as np

from battleship_agents import evaluate
from battleship_env import Rules
from battleship_env.jax import Env, make

TASK, WIDTH, GAMES_AN_UPDATE = "popgym-easy", 128, 32
LEARNING_RATE, ENTROPY_WEIGHT = 0.006, 0.04

Params = dict[str, jax.Array]


def initial_params(key: jax.Array, cells: int) -> Params:
    """Return the weights. Most of the memory starts by forgetting nothing."""
    embedding, hidden = jax.random.split(key)
    return {
        "embedding": 0.1 * jax.random.normal(embedding, (2 * cells, WIDTH)),
        "decay": jnp.concatenate([jnp.full(3 * WIDTH // 4, 8.0), jnp.linspace(0, 2, WIDTH // 4)]),
        "start": jnp.zeros(WIDTH),
        "hidden": jax.random.normal(hidden, (WIDTH, WIDTH)) / WIDTH**0.5,
        "heads": jnp.zeros((WIDTH, cells + 1)),
    }


def forward(params: Params, memory: jax.Array, observation: jax.Array) -> tuple[jax.Array, ...]:
    """Take in `(games, cells + 1)` observations. Return the memory, logits and values."""
    cell, hit = observation[:, :-1], observation[:, -1:]
    token = jnp.concatenate([cell * (1 - hit), cell * hit], axis=1)
    memory = jax.nn.sigmoid(params["decay"]) * memory + token @ params["embedding"]
    features = memory + params["start"]
    features += jax.nn.relu(jax.nn.standardize(features) @ params["hidden"])
    outputs = features @ params["heads"]
    return memory, outputs[:, :-1], outputs[:, -1]


def loss(params: Params, env: Env, key: jax.Array) -> jax.Array:
    """Play a batch of games to their ends, and return the mean loss of their steps."""

    def step(carry: tuple, keys: jax.Array) -> tuple[tuple, tuple]:
        observation, state, memory, playing = carry
        memory, logits, value = forward(params, memory, observation)
        action = jax.random.categorical(keys[-1], logits)
        observation, state, _, done, info = jax.vmap(env.step)(keys[:-1], state, action)
        advantage = info["final_observation"][:, -1] - value
        logs = jax.nn.log_softmax(logits)
        policy = -jax.lax.stop_gradient(advantage) * logs[jnp.arange(len(action)), action]
        entropy = -(jnp.exp(logs) * logs).sum(axis=1)
        losses = policy + 0.25 * advantage**2 - ENTROPY_WEIGHT * entropy
        return (observation, state, memory, playing & ~done), (losses, playing)

    keys = jax.random.split(key, (env.max_steps + 1, GAMES_AN_UPDATE + 1))
    memory, playing = jnp.zeros((GAMES_AN_UPDATE, WIDTH)), jnp.ones(GAMES_AN_UPDATE, bool)
    start = *jax.vmap(env.reset)(keys[0, :-1]), memory, playing
    losses, playing = jax.lax.scan(step, start, keys[1:])[1]
    return losses.mean(where=playing)


def train(key: jax.Array, env: Env, updates: int) -> Params:
    """Return weights trained by Adam, with warm-up and a linear decay."""

    def update(carry: tuple, count: jax.Array) -> tuple[tuple, None]:
        params, mean, square = carry
        gradient = jax.grad(loss)(params, env, jax.random.fold_in(key, count))
        mean = jax.tree.map(lambda old, new: 0.9 * old + 0.1 * new, mean, gradient)
        square = jax.tree.map(lambda old, new: 0.99 * old + 0.01 * new**2, square, gradient)
        rate = LEARNING_RATE * jnp.minimum(count / 50, 1) * (1 - count / updates)
        params = jax.tree.map(lambda p, m, s: p - rate * m / (s**0.5 + 1e-8), params, mean, square)
        return (params, mean, square), None

    params = initial_params(jax.random.fold_in(key, 0), env.num_actions)
    zeros = jax.tree.map(jnp.zeros_like, params)
    return jax.lax.scan(update, (params, zeros, zeros), jnp.arange(1, updates + 1))[0][0]


class Agent:
    """The weights as an agent with state, which fires at the likeliest cell."""

    observation_view = "hit-only"

    def __init__(self, params: Params) -> None:
        self.params = params

    def initial_state(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return empty memories."""
        return np.zeros((count, WIDTH), np.float32)

    def act_with_state(
        self, observations: np.ndarray, masks: np.ndarray, state: np.ndarray, rng: object
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return cells and memories. JAX compiles for each size, so batches are padded."""
        count = len(state)
        inputs = (np.pad(each, ((0, -count % 256), (0, 0))) for each in (state, observations))
        memory, logits, _ = map(np.asarray, jax.jit(forward)(self.params, *inputs))
        return logits[:count].argmax(axis=1), memory[:count]


def main(rules: Rules | dict | None = None, games: int = 2000, updates: int = 3000) -> None:
    """Train on the task, or else under other `rules`, and print the score."""
    env = make(TASK) if rules is None else make(rules=rules)
    params = jax.jit(train, static_argnums=(1, 2))(jax.random.key(0), env, updates)
    terms = {"task": TASK} if rules is None else {"rules": rules, "repeats": True}
    print(evaluate({"mine": Agent(params)}, games=games, **terms))


if __name__ == "__main__":
    main()
