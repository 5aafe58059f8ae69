"""The floors and the ceiling of each memory task, here and in POPGym's own environments."""

import math

import numpy as np
import report
from popgym.envs import battleship

from battleship_agents import evaluate, load
from battleship_agents.evaluation.solo import RepeatOptions, play_fleets
from battleship_agents.evaluation.statistics import mean_and_margin, plus_minus
from battleship_env import StatefulShooter
from battleship_env.arrays import Floats
from battleship_env.core.placements import placements
from battleship_env.envs.memory_tasks import MEMORY_TASKS
from battleship_env.placement.uniform import uniform_placer

GAMES, SAME_FLEETS = 5000, 300
POPGYM = {
    "popgym-easy": battleship.BattleshipEasy,
    "popgym-medium": battleship.BattleshipMedium,
    "popgym-hard": battleship.BattleshipHard,
}


def deal(task: str, games: int) -> list[battleship.Battleship]:
    """Return one of POPGym's environments for each game, with a fleet that it dealt itself."""
    envs = [POPGYM[task]() for _ in range(games)]
    for seed, env in enumerate(envs):
        env.reset(seed=seed)
    return envs


def play_in_popgym(
    agent: StatefulShooter, envs: list[battleship.Battleship], rng: np.random.Generator
) -> Floats:
    """Return the sum of POPGym's rewards in each game of an agent of the `hit-only` view."""
    games, side = len(envs), envs[0].board_size
    shown, masks = np.zeros((games, side**2 + 1), np.int8), np.ones((games, side**2), bool)
    state, returns, playing = agent.initial_state(games, rng), np.zeros(games), np.ones(games, bool)
    while len(rows := playing.nonzero()[0]):
        cells, state[rows] = agent.act_with_state(shown[rows], masks[rows], state[rows], rng)
        shown[:] = 0
        for game, cell in zip(rows, cells, strict=True):
            hit, reward, terminated, truncated, _ = envs[game].step(divmod(cell, side))
            shown[game, cell], shown[game, -1] = 1, hit
            returns[game] += reward
            playing[game] = not (terminated or truncated)
    return returns


def equal_returns(agent: StatefulShooter, name: str) -> int:
    """Play the same fleets here and in POPGym, and count the games whose returns are equal."""
    task, envs = MEMORY_TASKS[name], deal(name, SAME_FLEETS)
    layouts = uniform_placer(task.rules).place(SAME_FLEETS, np.random.default_rng(1))
    for env, fleet in zip(envs, placements(task.rules).occupancy(layouts), strict=True):
        env.board[:] = fleet.reshape(env.board.shape)
    theirs = play_in_popgym(agent, envs, np.random.default_rng(0))
    terms = RepeatOptions(task.max_steps, task.show_mask)
    ours = play_fleets(agent, task.rules, layouts, np.random.default_rng(0), repeats=terms)
    return np.isclose(theirs, task.returns(ours.shots, ours.hits)).sum()


def main() -> None:
    """Report both tables. The floors are exact, and the rest has 95% intervals."""
    bounds, agreement = [], []
    for name, task in MEMORY_TASKS.items():
        digits = 3 if name in POPGYM else 2
        score = evaluate("reference", task=name, games=GAMES)["reference"]
        ours = f"{score.mean_return:.{digits}f} ± {score.return_ci95:.{digits}f}"
        floors = (f"{task.random_return(repeats=each):.{digits}f}" for each in (True, False))
        bounds.append([f"`{name}`", *floors, ours, plus_minus(score.mean_shots, score.ci95)])
        if name in POPGYM:
            agent = load("reference", task.rules)
            same = f"{equal_returns(agent, name)} of {SAME_FLEETS}"
            returns = play_in_popgym(agent, deal(name, GAMES), np.random.default_rng(0))
            mean, margin = mean_and_margin(returns)
            gap = f"{mean - score.mean_return:+.3f} ± {math.hypot(margin, score.return_ci95):.3f}"
            agreement.append([f"`{name}`", same, f"{mean:.3f} ± {margin:.3f}", gap])
    header = ["Task", "Random, with repeats", "Random, without", f"`reference`, {GAMES:,} games"]
    report.table("memory-tasks", [*header, "Its shots"], bounds)
    header = ["Task", "Equal returns on the same fleets", "On POPGym's fleets", "Over ours"]
    report.table("memory-agreement", header, agreement)


if __name__ == "__main__":
    main()
