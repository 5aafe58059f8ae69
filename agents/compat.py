"""The paths under which earlier releases' pickles and SB3 zips name this package's classes."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "adaptation.agent.AdaptingAgent": "opponent_model.agent.AdaptingAgent",
    "adaptation.firing.EvasivePlacer": "opponent_model.hunting.EvasivePlacer",
    "adaptation.firing.Hunting": "opponent_model.hunting.HuntModel",
    "adaptation.hiding.Cells": "opponent_model.placement.CellModel",
    "adaptation.hiding.Directions": "opponent_model.placement.DirectionModel",
    "adaptation.hiding.Gaps": "opponent_model.placement.GapModel",
    "adaptation.hiding.Repeats": "opponent_model.placement.RepeatModel",
    "adaptation.memory.Memory": "opponent_model.model.OpponentModel",
    "arena.evaluation.Evaluation": "evaluation.evaluate.Evaluation",
    "arena.evaluation.Score": "evaluation.evaluate.Score",
    "arena.tournament.Tournament": "evaluation.tournament.Tournament",
    "networks.foreign._prefer": "compat._OldAgent",
    "networks.foreign.inputs.Arrangement": "networks.sb3_import.preprocessing.InputLayout",
    "networks.foreign.inputs.Inputs": "networks.sb3_import.preprocessing.Preprocessor",
    "networks.foreign.shooters.StatefulStockShooter": "compat._OldAgent",
    "networks.foreign.shooters.StockPlacer": "networks.sb3_import.shooters.SB3Placer",
    "networks.foreign.shooters.StockPolicy": "networks.sb3_import.shooters.SB3Policy",
    "networks.foreign.shooters.StockShooter": "compat._OldAgent",
    "networks.foreign.statistics.Statistics": "networks.sb3_import.source.NormalizationStats",
    "networks.generic.ConvNetwork": "networks.trunks.generic.ConvTrunk",
    "networks.generic.MlpNetwork": "networks.trunks.generic.MlpTrunk",
    "networks.memory.GruMemory": "networks.memories.GruMemory",
    "networks.memory.LstmMemory": "networks.memories.LstmMemory",
    "networks.memory.MemoryNetwork": "networks.recurrent.RecurrentNetwork",
    "networks.memory.NoMemory": "networks.memories.NoMemory",
    "networks.memory_checkpoint.MemoryShooter": "compat._OldAgent",
    "networks.network.Network": "compat._OldNetwork",
    "networks.placement.AdaptiveNetwork": "networks.trunks.placement.AdaptiveTrunk",
    "networks.placement.PlacementNetwork": "networks.trunks.placement.PlacementTrunk",
    "networks.placement._Layer": "networks.trunks.placement._Layer",
    "networks.placement._Mean": "networks.trunks.placement._MeanPool",
    "networks.placement._Patches": "networks.trunks.placement._CosineFilter",
    "networks.placement._Positions": "networks.trunks.placement._PositionSums",
    "networks.plain.ConvNetwork": "networks.trunks.generic.ConvTrunk",
    "networks.plain.MlpNetwork": "networks.trunks.generic.MlpTrunk",
    "networks.shooter.NetworkShooter": "compat._OldAgent",
    "networks.shooter.PreferenceShooter": "compat._OldAgent",
    "networks.stored.StoredNetwork": "networks.checkpoints.Checkpoint",
    "networks.transfer.TrainedElsewhereWarning": (
        "networks.checkpoints.conversion.TrainedElsewhereWarning"
    ),
    "play.adviser.result.Advice": "analysis.advice.result.Advice",
    "play.drafts.Draft": "analysis.partial_layout.PartialLayout",
    "play.review.aim.Shot": "analysis.review.shots.Shot",
    "play.review.analysis.PlayerReview": "analysis.review.players.PlayerReview",
    "play.review.course.Moment": "analysis.review.timeline.Moment",
    "play.review.hiding.Hiding": "analysis.review.fleets.FleetRating",
    "play.review.result.Review": "analysis.review.result.Review",
    "play.review.volleys.Volley": "analysis.review.volleys.Volley",
    "play.stats.games.Entry": "analysis.stats.games.GameSummary",
    "play.stats.result.Stats": "analysis.stats.result.Stats",
    "play.stats.totals.Form": "analysis.stats.totals.Form",
    "play.stats.totals.Pairing": "analysis.stats.totals.Pairing",
    "play.stats.totals.Streaks": "analysis.stats.totals.Streaks",
    "play.watching.frames.Frame": "analysis.watch.frames.Frame",
    "play.watching.result.Heat": "analysis.watch.result.Heat",
    "play.watching.result.Replay": "analysis.watch.result.Replay",
    "play.waters.Waters": "analysis.board_view.BoardView",
    "solver.expert.ExpertShooter": "solver.expert.shooter.ExpertShooter",
    "solver.expert.VolleyVerdict": "solver.expert.shooter.VolleyVerdict",
    "solver.weights.Weights": "solver.expert.weights.ExpertWeights",
    "training.comparison.Comparison": "training.experiments.comparison.Comparison",
    "training.config.memory.MemoryConfig": "training.config.recurrent.RecurrentConfig",
    "training.config_files.Settings": "training.config.settings.Settings",
    "training.critic.Critic": "training.envs.reward_shaper.RewardShaper",
    "training.critic._Step": "training.envs.reward_shaper._Step",
    "training.dqn._Policy": "training.algorithms.dqn.QPolicy",
    "training.dqn.MaskedDQN": "training.algorithms.dqn.MaskedDQN",
    "training.learning.learning_rate": "training.algorithms.optimizer.learning_rate",
    "training.losses.CellLosses": "training.algorithms.losses.AuxiliaryLosses",
    "training.recurrent._Policy": "training.algorithms.recurrent.RecurrentPolicy",
    "training.rollouts.LabelledRollouts": "training.algorithms.ppo.MaskableRolloutBuffer",
    "training.rollouts.SamplingPolicy": "training.algorithms.ppo.SamplingPolicy",
    "training.run_groups.RunGroup": "training.experiments.run_groups.RunGroup",
    "training.sb3_env.NativeVecEnv": "training.envs.sb3_env.NativeVecEnv",
    "training.state.History": "training.resume_state.RunHistory",
    "training.state.Score": "training.resume_state.Validation",
    "training.sweep.grid.Point": "training.experiments.grid.Point",
    "training.sweep.result.SweepError": "training.experiments.sweep_result.SweepError",
    "training.sweep.result.SweepResult": "training.experiments.sweep_result.SweepResult",
}


def _networks(module: str) -> Any:
    return import_module(f"battleship_agents.networks.{module}")


class _OldAgent:
    """Any network agent of an earlier release. As it is unpickled, it becomes one of today's."""

    _run = _prefer_in_torch = None  # the methods that its `_prefer` names

    def __setstate__(self, state: dict[str, Any]) -> None:
        shooters, prefer = _networks("shooters"), state.pop("_prefer", None)
        network = state.pop("_network", state.pop("network", None))
        if prefer is not None:  # 0.1 kept an SB3 policy in a `partial`
            agent = _networks("sb3_import").load_sb3(prefer.args[0], state["rules"], None)
        elif policy := state.get("_policy"):
            sb3, stateless = _networks("sb3_import"), "_rng" in state
            agent = (sb3.SB3Shooter if stateless else sb3.StatefulSB3Shooter)(policy)
        elif hasattr(network, "memory"):
            agent = shooters.RecurrentShooter(network)
        else:
            is_data = isinstance(network, shooters.Checkpoint)  # which has gained fields
            agent = shooters.NetworkShooter(type(network)(**vars(network)) if is_data else network)
        vars(self).update(vars(agent) | state)
        self.__class__ = type(agent)


class _OldNetwork:
    """A `Network` of an earlier release. In 0.1 it read only the board, and did not say so."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        module, rules, trunk = _networks("feed_forward"), state["rules"], state["_modules"]["trunk"]
        if state["trunk_name"] in module.TRUNKS:
            trunk.ships = len(rules.fleet)
        if state["trunk_name"] in module.FUSED_TRUNKS and hasattr(trunk, "positions"):
            # A one-cell ship was listed both ways, and the kernels recognise only today's tables.
            like = trunk.positions.across
            trunk.positions = type(trunk.positions)(rules).to(like.device, like.dtype)
        self.__class__ = module.Network
        board = {"view": "board", "observation_shape": module.observation_shape(rules)}
        self.__setstate__(board | state)


class _OldPaths:
    """The game package's import hook, put off so that `--help` imports no Numba."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != "battleship_agents" or not any(old.startswith(f"{module}.") for old in MOVED):
            return None
        from battleship_env.compat import OldPaths

        return OldPaths(package, MOVED).find_spec(name, path)


sys.meta_path.insert(0, _OldPaths())
