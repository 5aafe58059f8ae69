"""A run small enough to train in a moment."""

from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

STORED = Path(__file__).parent / "stored"
TINY = """\
rules: {rows: 4, cols: 4, fleet: [3, 2]}
total_timesteps: 1024
network_kwargs: {channels: 8, layers: 1}
n_envs: 16
batch_size: 64
eval_games: 20
eval_interval: 512
run_dir: run
"""


def tiny_config(algorithm="ppo"):
    """Write the config into the working folder, and return its name."""
    extra = {
        "dqn": "learning_starts: 128\n",
        "league": "rounds: 2\nsearch_games: 200\ntable_games: 50\n",
    }
    Path("tiny.yaml").write_text(f"algorithm: {algorithm}\n{TINY}{extra.get(algorithm, '')}")
    return "tiny.yaml"


def logged_steps(folder, tag):
    events = EventAccumulator(str(folder)).Reload().Scalars(tag)
    return [event.step for event in sorted(events, key=lambda event: event.wall_time)]
