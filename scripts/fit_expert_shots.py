"""Fit the weights of the expert's features, starting from a shooter that fires at likely cells.

This is policy iteration. The shooter draws each cell from a softmax of the shots that it seems to
save. A game's length is then regressed on how far the chosen cells' features strayed from their
expectation. The slopes say what a unit of each feature really saves, and become the next weights.

One shot changes a game by hundredths, and luck changes it by nine. So the regression also holds
sums of luck: whether a shot hit a ship, less its exact chance given where the other ships lie,
times facts known beforehand. They have a mean of 0 whatever is chosen, so they bias nothing, and
they explain 99% of the variance. Games use relaxed counts and no playouts, which makes them quick.
"""

import time
from collections.abc import Callable

import fitting
import numpy as np

from battleship_agents.solver.belief import relaxed_marginals
from battleship_agents.solver.evidence import Evidence, read_evidence
from battleship_agents.solver.expert.features import FEATURES, PHASES, Features, read_features
from battleship_agents.solver.expert.weights import SHOTS
from battleship_agents.support.seeds import Purpose, stream
from battleship_env import Plane, Rules
from battleship_env.arrays import Bytes, Floats, Ints
from battleship_env.core.oracle import OraclePosterior, oracle_posterior
from battleship_env.core.state import SoloBoards
from battleship_env.placement.uniform import uniform_placer

GAMES = 200_000
APART = np.array(["apart" in phase for phase in PHASES])
# Each rule set, with the phases that it fits, its share of the games and its temperature in shots.
# Classic comes first, since a ten-ship game can end in its phases.
JOBS = (("classic", ~APART, 0.78, 0.022), ("ten-ship", APART, 0.22, 0.07))
ROUNDS, GROWTH = 14, 1.3  # each round is this much longer than the last
MEMORY = 0.75  # the weight that earlier rounds keep, since their policy was a worse one
BATCH = 512
FIRST_WEIGHT = 0.2  # of the chance of a hit. The other weights start at 0
# Prior standard deviations of a weight, in shots: of the part that phases share, and of their own.
SHARED_SPREAD, OWN_SPREAD = 0.08, 0.025
RING_SPREAD = 0.4  # a share of those, for a feature that sums several cells
LUCK_RIDGE = 0.05

# Luck is summed apart for each length of ship, and for what else is hidden.
LENGTHS, HIDDEN_CONTEXTS, WOUNDED_CONTEXTS = 4, 7, 3
CONTEXTS = HIDDEN_CONTEXTS + WOUNDED_CONTEXTS
BOARD_FACTS = ("long plan", "middle plan", "cover", "hidden 2", "hidden 3", "wounded")
# What a ship's cells are worth to the hunt, besides the hits themselves.
PLACES = ("open, beside", "open, diagonal", "long plan, here", "chance, beside", "hidden 1, beside")
FACTS = 13 + len(BOARD_FACTS) + 2 * len(PLACES)

Reader = Callable[[Bytes, Rules], tuple[Evidence, Features]]
"""What a shooter makes of the planes of games in progress."""


def read_as_expert(planes: Bytes, rules: Rules) -> tuple[Evidence, Features]:
    """Read all of the planes, with relaxed counts."""
    evidence = read_evidence(planes, rules)
    return evidence, read_features(relaxed_marginals(evidence)[0], evidence, rules)


def luck_facts(
    rules: Rules, ship: int, seen: OraclePosterior, chance: Floats, public: Floats
) -> tuple[Ints, Floats]:
    """Return the context of a shot at one ship, and facts that say what a hit would be worth.

    They may depend on where the other ships lie, but not on where this one does. `public` holds
    facts that follow from the observation, the share of cells still open first.
    """
    lengths, hits = np.array(rules.lengths), seen.hits[:, ship]
    others = (seen.hits == 0) & (np.arange(len(lengths)) != ship)
    count, shortest = others.sum(axis=1), (others & (lengths == lengths.min())).any(axis=1)
    context = np.where(
        hits == 0,
        count.clip(max=3) + 3 * shortest,
        HIDDEN_CONTEXTS + count.clip(max=1) + shortest,
    )
    room, odds = seen.positions[:, ship] / rules.cells, 1 / (0.6 + 30 * chance)
    ease = 1 / (1 + others @ (lengths.min() / lengths) ** 2)
    if_hidden = room**2, odds, odds * room, ease * room, ease**2 * room, room * public[:, 1]
    if_wounded = hits == 1, chance * (hits == 1), chance**2, hits == 2, ease**2, ease * chance
    own = np.where(hits == 0, if_hidden, if_wounded)
    general = room**0, room, room**0.5, 3 * chance, ease, ease * public[:, 0]
    return context, np.column_stack([*general, *own, public])


def choose(
    features: Features, weights: Floats, temperature: float, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Draw a cell of each map. Return it, and how far its features stray from their expectation."""
    saved = features.values(weights)
    policy = np.exp((saved - saved.max(axis=1, keepdims=True)).astype(np.float32) / temperature)
    totals = policy.cumsum(axis=1, dtype=np.float64)
    picks = (totals <= totals[:, -1:] * rng.random((len(totals), 1))).sum(axis=1)
    expected = np.einsum("tgc,gc->gt", features.maps, policy) / totals[:, -1:]
    return picks, features.maps[:, np.arange(len(picks)), picks].T - expected


def play(
    rules: Rules,
    weights: Floats,
    temperature: float,
    count: int,
    rng: np.random.Generator,
    read: Reader,
) -> tuple[Ints, Floats, Floats]:
    """Return each game's shots, the strays of its features in each phase, and its sums of luck."""
    games, boards, active = np.arange(count), SoloBoards(rules, count), np.ones(count, np.bool_)
    boards.start(games, uniform_placer(rules).place(count, rng))
    fleets, cells = boards.hidden_fleets(), np.zeros(count, np.int64)
    strays, luck = np.zeros((count, *weights.shape)), np.zeros((count, LENGTHS, CONTEXTS, FACTS))
    ranks = np.unique(rules.lengths, return_inverse=True)[1].clip(max=LENGTHS - 1)
    seen = oracle_posterior(boards.planes[:, Plane.OPEN], fleets, rules, uniform=True)
    while len(games):
        (evidence, features), rows = read(boards.planes[games], rules), np.arange(len(games))
        picks, stray = choose(features, weights, temperature, rng)
        strays[games, features.phases] += stray
        cells[games] = targets = picks - picks // evidence.grid.width
        active &= ~boards.step(cells, active)[1]

        after = oracle_posterior(
            boards.planes[games, Plane.OPEN], fleets[games], rules, uniform=True
        )
        maps = [evidence.grid.board(features.maps[FEATURES.index(feature)]) for feature in PLACES]
        places = 0.3 * np.stack(maps, axis=-1).reshape(len(games), rules.cells, -1)
        sums = [features.here(name).sum(axis=1) / 25 for name in BOARD_FACTS]
        public = np.column_stack([evidence.is_open.mean(axis=1), *sums, places[rows, targets]])
        # The answer moves the chances of each ship's cells by amounts whose mean is 0.
        moves = after.chances - seen.chances
        drifts, surprises = moves @ places, moves[rows, :, targets]
        for ship, rank in enumerate(ranks):
            context, facts = luck_facts(
                rules, ship, seen, seen.chances[rows, ship, targets], public
            )
            luck[games, rank, context] += np.hstack([surprises[:, [ship]] * facts, drifts[:, ship]])
        going = active[games]
        seen = OraclePosterior._make(part[going] for part in after)
        games = games[going]
    return boards.boards["shots"], strays, luck


def prior_precision(phases: list[str]) -> Floats:
    """Return the prior precision of some phases' weights. Hunts are alike, as are finishes."""
    hunting = np.array(["hunting" in phase for phase in phases])
    covariance = SHARED_SPREAD**2 * (hunting[:, None] == hunting) + OWN_SPREAD**2 * np.eye(
        len(phases)
    )
    spreads = np.array([1 if feature.endswith("here") else RING_SPREAD for feature in FEATURES])
    return np.kron(np.linalg.inv(covariance), np.diag(spreads**-2.0))


def improve(
    weights: Floats,
    free: Ints,
    rules: Rules,
    temperature: float,
    games: int,
    rng: np.random.Generator,
    read: Reader = read_as_expert,
) -> None:
    """Fit the weights of the `free` phases in place, with about `games` games."""
    precision, first = prior_precision([PHASES[phase] for phase in free]), weights[free].ravel()
    size, inputs_size = len(first), len(first) + LENGTHS * CONTEXTS * FACTS
    gram, (moments, slopes) = np.zeros((inputs_size, inputs_size)), np.zeros((2, inputs_size))
    ridge, pull = LUCK_RIDGE * np.eye(inputs_size), np.zeros(inputs_size)
    shares = GROWTH ** np.arange(ROUNDS)
    for share in shares / shares.sum():
        gram, moments, residuals = MEMORY * gram, MEMORY * moments, []
        for _ in range(max(round(games * share / BATCH), 1)):
            shots, strays, luck = play(rules, weights, temperature, min(BATCH, games), rng, read)
            inputs = np.hstack([part.reshape(len(shots), -1) for part in (strays[:, free], luck)])
            residuals.append(shots - inputs @ slopes)
            inputs -= inputs.mean(axis=0)
            gram += inputs.T @ inputs
            moments += inputs.T @ shots
        left = np.concatenate(residuals)
        ridge[:size, :size] = left.var() * precision
        pull[:size] = ridge[:size, :size] @ -first  # a saving is a negative slope
        slopes[:] = np.linalg.solve(gram + ridge, moments + pull)
        weights[free] = -slopes[:size].reshape(len(free), -1)
        print(
            f"{len(left):7,} games: {left.mean():.3f} shots while exploring, standard deviation "
            f"{left.std():.2f} without luck, {time.process_time():.0f} s of CPU so far",
            flush=True,
        )


def fit(games: int, seed: int) -> Floats:
    """Return `(phases, features)` weights."""
    weights = np.zeros((len(PHASES), len(FEATURES)))
    weights[:, FEATURES.index("chance, here")] = FIRST_WEIGHT
    for job, (preset, free, share, temperature) in enumerate(JOBS):
        print(preset)
        rng = stream(Purpose.TRAINING, seed, job)
        rules, phases = Rules.preset(preset), np.flatnonzero(free)
        improve(weights, phases, rules, temperature, round(games * share), rng)
    return weights


if __name__ == "__main__":
    fitting.run(__doc__, fit, GAMES, SHOTS)
