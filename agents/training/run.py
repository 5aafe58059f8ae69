"""`train`: from a config to a trained agent in its run folder.

Torch is imported only once the config has been read, so that a mistake in it is reported at once.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from battleship_env.internal import Player, checked, is_shadowed, uniform_placer

from ..loading import load_placer, load_player
from ..networks.options import import_paths
from ..support.importing import PortableImport, is_import_path
from ..support.terminal import say, shell_command
from .config import Config, LeagueConfig, OwnConfig
from .config.settings import ConfigLike, Settings
from .envs.opponents import check_opponents
from .plan import Plan, Sources
from .run_config import resolve_config
from .run_folder import CURVE, RESUME, changes_on_resume, folder_of, save_or_defer

if TYPE_CHECKING:
    from .controls import Callbacks, Controls
    from .result import TrainingRun


@checked
def train(
    config: ConfigLike | Settings = "ppo",
    *,
    resume: bool = False,
    trust: bool = False,
    callback: "Callbacks" = None,
    progress: bool = False,
    **keys: Any,
) -> "TrainingRun":
    """Train an agent into a run folder, and return the run.

    Ctrl-C and SIGTERM take effect once the run has saved what resuming needs.

    Args:
        config: A shipped config's name, a YAML file, a run folder, or a mapping of keys.
        resume: Carries on the run in `run_dir`, or the config's latest, with its own settings.
        trust: Allows files that can run code, as in `load`.
        callback: A stable-baselines3 callback, a function of `(locals, globals)`, or a list of
            them. One that returns False ends the run early.
        progress: Reports on standard error as the run goes.
        **keys: Config keys to change, such as `total_timesteps=2e5`. A key that names an agent
            also takes an agent object or a stable-baselines3 model, and `algorithm` takes a
            subclass of `Learner`.
    """
    sources = Sources(trust)
    chosen, stored = resolve_config(config, keys, sources, resume=resume)
    plan = make_plan(chosen, sources, resumed=resume and (folder_of(chosen) / RESUME).exists())
    changes = changes_on_resume(stored, plan.config) if stored else []
    if progress:
        say(f"{'Resuming' if resume else 'Training'} {chosen.algorithm} in {chosen.run_dir}")
        for change in changes:
            say(f"Note: {change}")
    from .controls import Controls, StoppedError, UserCallbacks, deferred_signals

    with deferred_signals() as signalled:
        try:
            return run_plan(plan, Controls(UserCallbacks(callback), signalled, progress), resume)
        except StoppedError as stop:
            if progress:
                folder = folder_of(chosen)  # a bare name could be taken for a config's
                arguments = f"./{folder}" if len(folder.parts) == 1 else str(folder), "--resume"
                command = shell_command(
                    "battleship",
                    "train",
                    *arguments,
                    *["--trust"] * (trust or isinstance(chosen, OwnConfig)),
                )
                say(f"{stop}. To carry on: {command}")
            raise


def make_plan(config: Config, sources: Sources, *, resumed: bool = False) -> Plan:
    """Load and check all that a config names. Nothing is written."""
    from .algorithms.initial_network import plan_network
    from .algorithms.own import learner_class

    if isinstance(config, OwnConfig):
        config = config.with_defaults(learner_class(config.algorithm).defaults)
    rules, trust = config.rules, sources.trust
    uniform_placer(rules)  # refuses rules that cannot be played

    def player(key: str, name: str) -> Player:
        return load_player(sources.find(key, name), rules, name, trust=trust)

    placement = sources.find("placement", config.placement) if config.placement else None
    teacher = getattr(config, "teacher", None)
    others = [name for name in config.opponents if not _means_self(name)]
    plan = Plan(
        config,
        placer=None if placement is None else load_placer(placement, rules, trust=trust),
        opponents=tuple(player("opponent", name) for name in others),
        self_play=len(others) < len(config.opponents),
        teacher=player("teacher", teacher) if teacher else None,
    )
    check_opponents(plan)
    plan = plan_network(plan, sources, resumed)
    paths = import_paths(plan.config.network, plan.config.network_kwargs)
    paths += filter(is_import_path, [config.algorithm])
    return replace(plan, own_code=tuple(map(PortableImport, paths)))


def _means_self(opponent: str) -> bool:
    return opponent.strip().lower() == "self" and not is_shadowed(opponent, "opponent")


def run_plan(plan: Plan, controls: "Controls | None" = None, resume: bool = False) -> "TrainingRun":
    """Carry out a plan in this process, which may be a worker's, and draw its learning curve."""
    from .controls import Controls
    from .league.run import League
    from .loop import learn
    from .result import TrainingRun

    controls = controls or Controls()
    if isinstance(plan.config, LeagueConfig):
        history = League(plan, plan.config, controls).run(resume)
    else:
        history = learn(plan, controls, resume=resume)
    run = TrainingRun(plan, history, controls.progress)
    save_or_defer(run.folder / CURVE, lambda path: run.plot(path, overwrite=True))
    return run
