"""A league on a 4×4 board with ships 3 and 2, scored after each round by best responses.

The placer's best response is the worst of all 264 layouts for the checkpoint's shooter. The
shooter's is optimal play against the checkpoint's placer, found by searching every line. Their gap,
the exploitability, is 0 only at an equilibrium.
"""

import tempfile
from itertools import product

import numba
import numpy as np
import report

from battleship_agents import train
from battleship_agents.evaluation.solo import play_fleets
from battleship_agents.loading import load
from battleship_env import Rules, Ship
from battleship_env.core.placements import placements

RULES = Rules(4, 4, (Ship("Cruiser", 3), Ship("Destroyer", 2)))
ROUNDS, ROUND_STEPS = 6, 50_000
SETTINGS = {
    "averaged_rounds": ROUNDS,
    "naive_share": 0,
    "network_kwargs": {"channels": 16, "layers": 2},
    "smoothing": 0.1,
    "variety": 0.3,
    "random_placer_share": 0,
    "uniform_share": 0,
    "table_games": 4000,
    "temperature": 0.1,
}
TRIES = 100  # games against each layout


@numba.njit
def optimal(ships, weights, keys, alive, hits, memo):
    """Return the least weighted sum of shots that sinks every layout in `alive`.

    `ships` is `(layouts, 2)` cell masks, and `keys` holds a random word for each layout.
    """
    key, anywhere, everywhere = hits, 0, ~hits
    for layout in alive:
        key ^= keys[layout]
        anywhere |= ships[layout, 0] | ships[layout, 1]
        everywhere &= ships[layout, 0] | ships[layout, 1]
    choices = everywhere & -everywhere or anywhere & ~hits  # a sure hit may as well come first
    if not choices or key in memo:
        return memo.get(key, 0.0)
    best = np.inf
    for cell in range(16):
        shot = 1 << cell
        if choices & shot:
            answers = np.zeros(len(alive), np.int64)  # miss, hit, or which ship sank
            for index, layout in enumerate(alive):
                for ship in range(2):
                    if ships[layout, ship] & shot:
                        answers[index] = 1 if ships[layout, ship] & ~(hits | shot) else 2 + ship
            total = 0.0
            for answer in range(4):
                if total < best and (answers == answer).any():
                    known = hits | shot if answer else hits
                    total += optimal(ships, weights, keys, alive[answers == answer], known, memo)
            best = min(best, total)
    memo[key] = best + weights[alive].sum()
    return memo[key]


def main() -> None:
    """Train the league, and print both best responses after each round."""
    rng = np.random.default_rng(0)
    table = placements(RULES)
    pairs = np.array(list(product(*map(np.flatnonzero, table.valid))), np.int16)
    layouts = pairs[table.pair_gaps(pairs)[:, 0] > table.margin]
    ships = np.stack([(1 << table.cells[i][layouts[:, i]]).sum(axis=1) for i in range(2)], axis=1)
    keys = rng.integers(2**62, size=len(layouts))

    def best_shooter(weights: np.ndarray) -> float:
        memo = numba.typed.Dict.empty(numba.int64, numba.float64)
        return optimal(ships, weights, keys, np.arange(len(layouts)), 0, memo)

    print(f"optimal play needs {best_shooter(np.ones(len(layouts))):.0f} shots over all layouts")
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for number in range(1, ROUNDS + 1):
            budget = {"rounds": number, "total_timesteps": number * ROUND_STEPS}
            settings = {"rules": RULES, "run_dir": folder, **budget, **SETTINGS}
            train({"algorithm": "league"}, resume=number > 1, **settings)
            league = load(folder)
            means = [
                play_fleets(league, RULES, np.tile(x, (TRIES, 1)), rng).shots.mean()
                for x in layouts
            ]
            # Played again, since the highest of 264 noisy means is flattered.
            again = np.tile(layouts[np.argmax(means)], (10_000, 1))
            worst = play_fleets(league, RULES, again, rng).shots.mean()
            dealt = league.placer.place(200_000, rng)
            reply = best_shooter(np.array([(dealt == x).all(axis=1).mean() for x in layouts]))
            results.append((worst, reply, worst - reply))
    names = ("Shots on the worst layout", "Shots of the best reply", "Exploitability")
    columns = zip(names, np.transpose(results), strict=True)
    rows = [[name, *(f"{value:.2f}" for value in values)] for name, values in columns]
    report.table("small-league", ["Round", *map(str, range(1, ROUNDS + 1))], rows)


if __name__ == "__main__":
    main()
