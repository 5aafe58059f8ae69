"""`battleship train`."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .evaluate import print_summaries

if TYPE_CHECKING:
    from ..training.ingredients import Ingredients

_REPORT_GAMES = 2000


def train(
    config: options.ConfigArgument,
    overrides: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="KEY=VALUE",
            help="Config keys to change, such as rules=salvo or total_timesteps=2e5.",
            show_default=False,
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Carry on the run in run_dir, or the config's latest.")
    ] = False,
    trust: options.TrustOption = False,
) -> None:
    """Train an agent, then print its score beside the baselines."""
    from ..support.terminal import say
    from ..training.config_files import read_settings, split_overrides, with_overrides
    from ..training.run_folder import default_folder

    settings = with_overrides(read_settings(config), split_overrides(overrides or []))
    if settings.values.get("run_dir") is None:
        folder = default_folder(settings.path.stem, latest=resume)
        settings = settings.override("run_dir", str(folder))
    chosen = settings.validate()

    # Only now, so that a mistake in the config is reported without waiting for torch.
    from ..training.ingredients import prepare
    from ..training.interrupts import StoppedError, stop_requests
    from ..training.league.run import run_any

    ingredients = prepare(chosen, resume=resume, trust=trust)
    folder_text = shlex.quote(str(chosen.run_dir))
    say(f"{'Resuming' if resume else 'Training'} {chosen.algorithm} in {folder_text}")
    for change in ingredients.changes:
        say(f"Note: {change}")
    with stop_requests() as signal_received:
        try:
            run_any(ingredients, resume=resume, should_stop=signal_received, label="Training")
        except StoppedError as stop:
            say(f"{stop}. To carry on: battleship train {folder_text} --resume")
            raise typer.Exit(128 + signal_received()) from None
    _report(ingredients)
    say(f"To play against it: battleship play --opponent {folder_text}")


def _report(ingredients: "Ingredients") -> None:
    """Measure the run on fleets that played no part in training it or in choosing its best."""
    from battleship_env.placers import placer_of
    from battleship_env.rules import describe_rules

    from ..arena.evaluation import evaluate, summarise
    from ..baselines import BASELINES
    from ..loading import load
    from ..support.terminal import progress_bar
    from ..training.run_folder import folder_of

    config = ingredients.config
    rules, folder = config.rules, folder_of(config)
    shooters = {name: load(name, rules) for name in BASELINES}
    shooters[f"./{folder}" if str(folder) in shooters else str(folder)] = load(folder, trust=True)
    placer = ingredients.placer or placer_of(ingredients.opponent, rules)
    games = min(2 * config.eval_games, _REPORT_GAMES)
    with progress_bar("Measuring", games) as advance:
        results = evaluate(shooters, rules, placer, games, config.seed, advance=advance)
    print_summaries(summarise(results, rules), f"{describe_rules(rules)}, {games:,} fresh fleets")
