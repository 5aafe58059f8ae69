"""Running a league: each round a shooter answers the placers, and a placer answers that shooter."""

from dataclasses import replace
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger
from torch.optim.swa_utils import AveragedModel

from battleship_env import Shooter
from battleship_env.arrays import Floats
from battleship_env.internal import GibbsPlacer, MixturePlacer

from ...baselines.density import DensityShooter
from ...networks.checkpoints import Checkpoint
from ...networks.checkpoints.reader import load_checkpoint
from ...networks.shooters import make_shooter
from ...support.importing import is_import_path
from ...support.seeds import Purpose, draw_seed, stream
from ...support.terminal import progress_bar, say
from ..config import LeagueConfig, PPOConfig
from ..controls import Controls, StoppedError
from ..loop import learn
from ..plan import Plan
from ..resume_state import RunHistory, training_record
from ..run_folder import BEST, LAST, RESUME, folder_of, save_or_defer
from ..session import open_run
from ..validation import validate, validate_duels
from .best_response import best_response, blend
from .payoffs import PAYOFFS
from .population import Population, round_name, solve, training_shares
from .random_placers import hardest_random_placers


class League:
    """The rounds of one league, in the manner of policy-space response oracles."""

    def __init__(self, plan: Plan, config: LeagueConfig, controls: Controls) -> None:
        self.plan, self.config, self.controls = plan, config, controls
        self.folder, self.payoff = folder_of(config), PAYOFFS[config.score]
        # The hardest random placers of each shooter. A resumed league finds them again.
        self.hardest: dict[int, list[GibbsPlacer]] = {}

    def run(self, resume: bool) -> RunHistory:
        """Play the rounds. A callback that ends a round's training makes that round the last."""
        config, state = self.config, self.folder / RESUME
        with open_run(config, "league/uniform_shots", resume) as (self.history, logger):
            self.population = Population.load(state, config.rules)
            if self.population.rounds < 0:
                self._add_placer(0)
            elif self.population.rounds > 0:
                self._publish()  # in case the last process was killed just before it could
            for number in range(self.population.rounds + 1, config.rounds + 1):
                self._play_round(number, logger)
                save_or_defer(state, lambda path: self.population.save(path, self.history))
                self._publish()
                if self.controls.callbacks.stopped:
                    break
        return self.history

    def _play_round(self, number: int, logger: Logger) -> None:
        config, population, history = self.config, self.population, self.history
        shares = training_shares(population.table, config)
        history.steps += self._train_shooter(number, shares)
        # The shooter is itself the best response to the mixture that it trained on.
        gap = float(self._add_placer(number) - population.table[-1, :-1] @ shares)
        shooter, uniform, games = self._shooter(number), Plan(config), config.table_games
        result = validate(shooter, uniform, games, history.steps)
        if config.score == "wins":
            result, _ = validate_duels(result, shooter, uniform, games, pool=[])
            logger.record("league/uniform_wins", result.win_rate)
        history.curve.append(result)
        logger.record("league/uniform_shots", result.mean_shots)
        logger.record("league/exploitability", gap)
        logger.record("league/payoffs", population.as_markdown(self._final_shares()))
        logger.dump(history.steps)
        if self.controls.progress:
            say(f"Round {number}: {result.describe()}, exploitability {gap:.2f}")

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
        """Mix the population with the random placers that have troubled any shooter so far."""
        config, share = self.config, self.config.random_placer_share
        for past in range(len(self.hardest), number if share else 0):
            shooter, rng = self._shooter(past), stream(Purpose.SEARCH, config.seed, past, 1)
            self.hardest[past] = hardest_random_placers(
                shooter, config.rules, config.search_games, rng
            )
        placers = [placer for found in self.hardest.values() for placer in found]
        shares = np.append((1 - share) * shares, [share / len(placers) for _ in placers])
        return MixturePlacer((*self.population.placers, *placers), shares)

    def _add_placer(self, number: int) -> float:
        """Answer this round's shooter with a placer, and give both their entries in the table.

        Returns what the undamped best response costs the shooter.
        """
        config, population, rules = self.config, self.population, self.config.rules
        *earlier, newest = (self._shooter(each) for each in range(number + 1))
        total = config.search_games + config.table_games * (len(population.placers) + number + 2)
        label = f"Placer {number} of {config.rounds}"
        with progress_bar(label, total, show=self.controls.progress) as progress:

            def advance(games: int) -> None:
                progress(games)
                if self.controls.should_stop():
                    raise StoppedError(f"Stopped and saved before the placer of round {number}")

            def cost(shooter: Shooter, placer: GibbsPlacer) -> float:
                rng = stream(Purpose.VALIDATION, config.seed)
                layouts = placer.place(config.table_games, rng)
                costs = self.payoff(shooter, rules, layouts, rng)
                advance(len(costs))
                return float(costs.mean())

            rng = stream(Purpose.SEARCH, config.seed, number)
            response = best_response(newest, rules, config.search_games, rng, advance, self.payoff)
            last, step = population.placers[-1 if number else 0], config.placer_step
            placer = blend((1 - step, last), (step / config.variety, response))
            column = [cost(shooter, placer) for shooter in earlier]
            row = [cost(newest, each) for each in (*population.placers, placer)]
            on_response = cost(newest, response)
        population.placers.append(placer)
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
        record = training_record(config, self.history.steps)
        placer = MixturePlacer(tuple(population.placers), self._final_shares())
        checkpoint = Checkpoint.of(mean.module, record, config.temperature, placer)
        for name in (LAST, BEST):
            save_or_defer(self.folder / name, checkpoint.save)

    def _checkpoint(self, number: int) -> Checkpoint:
        path = self.folder / round_name(number) / LAST
        return load_checkpoint(path, trust=is_import_path(self.config.network))

    def _shooter(self, number: int) -> Shooter:
        if number == 0:
            return DensityShooter(self.config.rules)
        checkpoint = replace(self._checkpoint(number), temperature=self.config.temperature)
        shooter: Shooter = make_shooter(checkpoint)
        return shooter
