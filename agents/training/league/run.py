"""Running a league: each round a shooter answers the placers, and a placer answers that shooter."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger
from torch.optim.swa_utils import AveragedModel

from battleship_env import Shooter
from battleship_env.arrays import Floats
from battleship_env.placement.biased import GibbsPlacer, MixturePlacer
from battleship_env.placement.styles import BIASED_STYLES
from battleship_env.players.player import as_player

from ...baselines.density import DensityShooter
from ...networks.checkpoints import Checkpoint, load_checkpoint
from ...networks.shooters import make_shooter
from ...support.importing import is_import_path
from ...support.seeds import Purpose, draw_seed, stream
from ...support.terminal import progress_bar, say
from ..callbacks import Controls
from ..config import LeagueConfig, PPOConfig
from ..interrupts import StoppedError
from ..loop import learn
from ..plan import Plan
from ..process import choose_device, torch_session
from ..resume_state import RunHistory, Validation, training_record
from ..run_folder import BEST, LAST, RESUME, claim, save_past_readers
from ..tensorboard_log import open_log
from ..validation import measure_duels, measure_shots
from .best_response import blend, search_habit
from .equilibrium import solve, training_shares
from .payoffs import COSTS
from .population import Population, round_name
from .random_placers import hard_habits


def run_league(plan: Plan, controls: Controls, *, resume: bool) -> RunHistory:
    """Play a league's rounds. A callback that ends a round's training makes that round the last."""
    config = plan.config
    assert isinstance(config, LeagueConfig)
    choose_device(config)  # refuses a missing GPU before anything is written
    with claim(config, resume=resume) as folder, torch_session(config.threads):
        league = _League(plan, config, folder, controls)
        unsaved = league.population.history.first_unsaved_step if resume else None
        with open_log(config, "league/uniform_shots", unsaved) as logger:
            return league.run(logger)


class _League:
    def __init__(self, plan: Plan, config: LeagueConfig, folder: Path, controls: Controls) -> None:
        self.plan, self.config, self.folder, self.controls = plan, config, folder, controls
        self.cost = COSTS[config.score]
        # One list for each shooter. On resuming they are found again from the seed.
        self.hard_habits: list[list[GibbsPlacer]] = []
        if (folder / RESUME).exists():
            self.population = Population.load(folder / RESUME, config.rules)
        else:
            styles = [
                make(config.rules) for make in (GibbsPlacer.from_cells, *BIASED_STYLES.values())
            ]
            self.population = Population(styles, np.zeros((0, len(styles))))

    def run(self, logger: Logger) -> RunHistory:
        config, population = self.config, self.population
        if population.rounds < 0:
            self._add_placer(0)
        elif population.rounds > 0:
            self._publish()  # in case the last process was killed just before it could
        for number in range(population.rounds + 1, config.rounds + 1):
            shares = training_shares(population.table, config)
            steps = self._train_shooter(number, shares)
            on_response = self._add_placer(number)
            population.history.steps += steps
            population.history.curve.append(score := self._measure(number))
            # The shooter is itself the best response to the mixture that it trained on.
            gap = float(on_response - population.table[-1, :-1] @ shares)
            logger.record("league/uniform_shots", score.mean_shots)
            if score.win_rate is not None:
                logger.record("league/uniform_wins", score.win_rate)
            logger.record("league/exploitability", gap)
            logger.record("league/payoffs", population.as_markdown(self._final_shares()))
            logger.dump(population.history.steps)
            save_past_readers(self.folder / RESUME, population.save)
            self._publish()
            if self.controls.progress:
                say(f"Round {number}: {score.describe()}, exploitability {gap:.2f}")
            if self.controls.callbacks.stopped:
                break
        return population.history

    def _train_shooter(self, number: int, shares: Floats) -> int:
        """Train this round's shooter as an ordinary run, and return its steps."""
        config, folder = self.config, self.folder / round_name(number)
        steps = -(-config.total_timesteps // config.rounds)
        values = config.model_dump(include=set(PPOConfig.model_fields)) | {
            "algorithm": "ppo",
            "run_dir": str(folder),
            "total_timesteps": steps,
            "eval_interval": config.eval_interval or steps,
            "seed": draw_seed(stream(Purpose.TRAINING, config.seed, 0, number)),
        }
        plan = replace(self.plan, placer=self._training_fleets(number, shares))
        if number > 1:
            plan = replace(plan, init_weights=self._checkpoint(number - 1).weights)
            values["init_from"] = str(self.folder / round_name(number - 1) / LAST)
        plan = replace(plan, config=PPOConfig.model_validate(values))
        label = f"Round {number} of {config.rounds}"
        try:
            return learn(plan, self.controls, resume=folder.exists(), label=label).steps
        except StoppedError as stop:
            raise StoppedError(f"{stop} of round {number}") from None

    def _training_fleets(self, number: int, shares: Floats) -> MixturePlacer:
        """Mix the population with the random habits that have troubled any shooter so far."""
        config = self.config
        for past in range(len(self.hard_habits), number if config.random_placer_share else 0):
            rng = stream(Purpose.SEARCH, config.seed, past, 1)
            self.hard_habits.append(
                hard_habits(self._shooter(past), config.rules, config.search_games, rng)
            )
        habits = list(chain(*self.hard_habits))
        each = [config.random_placer_share / len(habits) for _ in habits]
        return MixturePlacer(
            (*self.population.habits, *habits),
            np.append((1 - config.random_placer_share) * shares, each),
        )

    def _measure(self, number: int) -> Validation:
        """Measure this round's shooter on uniform fleets, and in duels if those are scored."""
        config, plan = self.config, Plan(self.config)
        shooter = as_player(self._shooter(number), config.rules)
        score = Validation(
            self.population.history.steps, *measure_shots(shooter, plan, config.table_games)
        )
        if config.score == "shots":
            return score
        return measure_duels(score, shooter, plan, config.table_games, pool=[])[0]

    def _add_placer(self, number: int) -> float:
        """Answer this round's shooter with a placer, and give both their entries in the table.

        Returns what the undamped best response costs the shooter.
        """
        config, population = self.config, self.population
        *earlier, newest = (self._shooter(each) for each in range(number + 1))
        total = config.search_games + config.table_games * (len(population.habits) + number + 2)
        with progress_bar(
            f"Placer {number} of {config.rounds}", total, show=self.controls.progress
        ) as progress:

            def advance(games: int) -> None:
                progress(games)
                if self.controls.should_stop():
                    raise StoppedError(f"Stopped and saved before the placer of round {number}")

            def cost(shooter: Shooter, habit: GibbsPlacer) -> float:
                rng = stream(Purpose.VALIDATION, config.seed)
                costs = self.cost(shooter, config.rules, habit.place(config.table_games, rng), rng)
                advance(len(costs))
                return float(costs.mean())

            rng = stream(Purpose.SEARCH, config.seed, number)
            response = search_habit(
                newest, config.rules, config.search_games, rng, advance, self.cost
            )
            last, step = population.habits[-1 if number else 0], config.placer_step
            placer = blend((1 - step, last), (step / config.variety, response))
            column = [cost(shooter, placer) for shooter in earlier]
            row = [cost(newest, habit) for habit in (*population.habits, placer)]
            on_response = cost(newest, response)
        population.habits.append(placer)
        population.table = np.vstack([np.column_stack([population.table, column]), row])
        return on_response

    def _final_shares(self) -> Floats:
        """Solve for opponents of whom some adapt to the placer and the rest fire as `density`."""
        table, naive = self.population.table, self.config.naive_share
        return solve(naive * table[0] + (1 - naive) * table[1:], self.config.smoothing)

    def _publish(self) -> None:
        """Save the mean of the newest shooters, with the solved placer."""
        config, population = self.config, self.population
        numbers = range(1, population.rounds + 1)[-config.averaged_rounds :]
        networks = [self._checkpoint(number).module() for number in numbers]
        mean: Any = AveragedModel(networks[0], use_buffers=True)
        for network in networks:
            mean.update_parameters(network)
        record = training_record(config, population.history.steps)
        placer = population.mixture(self._final_shares())
        checkpoint = Checkpoint.of(mean.module, record, config.temperature, placer)
        for name in (LAST, BEST):
            save_past_readers(self.folder / name, checkpoint.save)

    def _checkpoint(self, number: int) -> Checkpoint:
        path = self.folder / round_name(number) / LAST
        return load_checkpoint(path, trust=is_import_path(self.config.network))

    def _shooter(self, number: int) -> Shooter:
        if number == 0:
            return DensityShooter(self.config.rules)
        return make_shooter(replace(self._checkpoint(number), temperature=self.config.temperature))  # type: ignore[return-value]
