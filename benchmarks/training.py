"""Where the time of a default training run goes, as shares of the whole."""

import cProfile
import pstats
import tempfile

from battleship_agents.training.config import DQNConfig, PPOConfig
from battleship_agents.training.ingredients import gather
from battleship_agents.training.run import train

STEPS = 50_000  # a tenth of a default run, with a tenth of its measurements
PARTS = {
    "environment": [("vec_env.py", "step_wait"), ("utils.py", "get_action_masks")],
    "choosing shots": [("ppo.py", "forward"), ("dqn.py", "_sample_action")],
    "updates": [("ppo.py", "train"), ("dqn.py", "train")],
    "measuring and saving": [("monitor.py", "_record")],
}


def main() -> None:
    """Profile each algorithm, after a short run that loads the kernels."""
    for kind, steps in ((PPOConfig, 1), (PPOConfig, STEPS), (DQNConfig, STEPS)):
        with tempfile.TemporaryDirectory() as folder, cProfile.Profile() as profile:
            train(gather(kind(total_timesteps=steps, eval_interval=steps, run_dir=folder)))
        if steps < STEPS:
            continue
        stats = pstats.Stats(profile)
        print(f"{kind.__name__}: {steps / stats.total_tt:,.0f} steps/s under the profiler")
        for part, functions in PARTS.items():
            seconds = sum(
                cumulative
                for (path, _, name), (*_, cumulative, _) in stats.stats.items()
                if any(path.endswith("/" + file) and name == wanted for file, wanted in functions)
            )
            print(f"  {part:22} {seconds / stats.total_tt:6.1%}")


if __name__ == "__main__":
    main()
