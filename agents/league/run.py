"""Running a league: each round a shooter answers the placers, and a placer answers that shooter."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from battleship_env import Placer
from battleship_env.arrays import Ints
from battleship_env.rules import describe_rules

from ..arena.evaluation import evaluate
from ..arena.statistics import mean_and_margin
from ..importing import is_import_path
from ..networks.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from ..networks.shooter import NetworkShooter
from ..seeds import Purpose, draw_seed, stream
from ..terminal import progress_bar, say
from ..training.config import LeagueConfig, PPOConfig
from ..training.curves import plot_curves
from ..training.events import EventLog
from ..training.ingredients import Ingredients
from ..training.interrupts import StoppedError
from ..training.run import torch_session, train
from ..training.run_folder import BEST, CURVE, LAST, RESUME, claim
from ..training.state import History, Score
from .equilibrium import solve
from .population import Population, round_name
from .search import search_habit


def run_any(
    ingredients: Ingredients,
    *,
    resume: bool = False,
    should_stop: Callable[[], object] = bool,
    label: str | None = None,
) -> History:
    """Do what `train` does, for a league's config too."""
    config = ingredients.config
    if not isinstance(config, LeagueConfig):
        return train(ingredients, resume=resume, should_stop=should_stop, label=label)
    with claim(config, resume=resume) as folder, torch_session(config.threads, config.seed):
        state = folder / RESUME
        population = Population.load(state, config.rules) if state.exists() else None
        league = _League(
            config, folder, population or Population.seeded(config.rules), should_stop, bool(label)
        )
        return league.run(ingredients.start)


@dataclass
class _League:
    config: LeagueConfig
    folder: Path
    population: Population
    should_stop: Callable[[], object]
    show: bool

    def run(self, start: Checkpoint | None) -> History:
        events = EventLog(self.folder)
        events.hyperparameters(self.config.model_dump(exclude={"run_dir"}))
        if self.population.rounds:
            self._publish()  # in case the last process was killed just before it could
        while self.population.rounds < self.config.rounds:
            number = self.population.rounds + 1
            steps = self._train_shooter(
                number, self._checkpoint(number - 1) if number > 1 else start
            )
            scalars = self._add_placer(number, steps)
            self.population.save(self.folder / RESUME)
            self._publish()
            shares = solve(self.population.table, self.config.smoothing)
            events.scalars(scalars, self.population.history.steps)
            events.text("league/payoffs", self.population.as_markdown(shares), number)
            if self.show:
                figures = (
                    f"{tag.partition('/')[2].replace('_', ' ')} {value:.2f}"
                    for tag, value in scalars.items()
                )
                say(f"Round {number}: {', '.join(figures)}")
        return self.population.history

    def _train_shooter(self, number: int, start: Checkpoint | None) -> int:
        """Train this round's shooter as an ordinary run, and return its steps."""
        config, folder = self.config, self.folder / round_name(number)
        steps = -(-config.total_timesteps // config.rounds)
        values = config.model_dump(include=set(PPOConfig.model_fields)) | {
            "algorithm": "ppo",
            "run_dir": str(folder),
            "total_timesteps": steps,
            "eval_interval": config.eval_interval or steps,
            "seed": draw_seed(stream(Purpose.TRAINING, config.seed, 0, number)),
            "init_from": f"../{round_name(number - 1)}" if number > 1 else config.init_from,
        }
        shares = solve(self.population.table, config.smoothing, config.uniform_share)
        ingredients = Ingredients(
            PPOConfig.model_validate(values), start, self.population.mixture(shares)
        )
        label = f"Round {number} of {config.rounds}" if self.show else None
        try:
            history = train(
                ingredients, resume=folder.exists(), should_stop=self.should_stop, label=label
            )
        except StoppedError as stop:
            raise StoppedError(f"{stop} of round {number}") from None
        return history.steps

    def _add_placer(self, number: int, steps: int) -> dict[str, float]:
        """Find a placer against the new shooter, fill in the table, and return the figures."""
        config, population = self.config, self.population
        shooters = [self._shooter(earlier + 1) for earlier in range(number)]
        total = config.search_games + config.table_games * (len(population.habits) + number)
        with progress_bar(f"Placer {number} of {config.rounds}", total, show=self.show) as progress:

            def advance(games: int) -> None:
                progress(games)
                if self.should_stop():
                    raise StoppedError(f"Stopped and saved after the shooter of round {number}")

            def shots(shooter: NetworkShooter, placer: Placer) -> Ints:
                games, purpose = config.table_games, Purpose.VALIDATION
                return evaluate(
                    {"": shooter},
                    config.rules,
                    placer,
                    games,
                    config.seed,
                    purpose=purpose,
                    advance=advance,
                )[""].shots

            rng = stream(Purpose.SEARCH, config.seed, number)
            habit = search_habit(
                shooters[-1], config.rules, config.search_games, config.variety, rng, advance
            )
            column = [shots(shooter, habit).mean() for shooter in shooters[:-1]]
            row = np.array([shots(shooters[-1], placer) for placer in (*population.habits, habit)])
        population.habits.append(habit)
        population.table = np.vstack(
            [np.column_stack([population.table, column]), row.mean(axis=1)]
        )
        population.history.steps += steps
        uniform, margin = mean_and_margin(row[0])
        population.history.curve.append(Score(population.history.steps, uniform, margin or 0.0))
        worst = population.table[-1].max()
        guaranteed = (population.table @ solve(population.table, config.smoothing)).min()
        return {
            "league/uniform_shots": uniform,
            "league/worst_shots": worst,
            "league/exploitability": worst - guaranteed,
        }

    def _publish(self) -> None:
        """Save the newest shooter with the solved placer. It has learnt from every round."""
        config, population = self.config, self.population
        training = {
            "steps": population.history.steps,
            "rounds": population.rounds,
            "config": config.model_dump(exclude={"run_dir"}),
        }
        placer = population.mixture(solve(population.table, config.smoothing))
        network = self._checkpoint(population.rounds).network
        for name in (LAST, BEST):
            save_checkpoint(
                self.folder / name, Checkpoint(network, training, config.temperature, placer)
            )
        title = f"league on {describe_rules(config.rules)}"
        plot_curves({"uniform fleets": population.history.curve}, title, self.folder / CURVE)

    def _checkpoint(self, number: int) -> Checkpoint:
        path = self.folder / round_name(number) / LAST
        return load_checkpoint(path, trust=is_import_path(self.config.network))

    def _shooter(self, number: int) -> NetworkShooter:
        network = self._checkpoint(number).network
        return NetworkShooter(network, self.config.rules, self.config.temperature)
