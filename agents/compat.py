"""The paths under which earlier releases' pickles and SB3 zips name this package's classes."""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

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
    "networks.foreign.inputs.Arrangement": "networks.sb3_import.preprocessing.InputLayout",
    "networks.foreign.inputs.Inputs": "networks.sb3_import.preprocessing.Preprocessor",
    "networks.foreign.shooters.StatefulStockShooter": "networks.sb3_import.shooters.StatefulSB3Shooter",
    "networks.foreign.shooters.StockPlacer": "networks.sb3_import.shooters.SB3Placer",
    "networks.foreign.shooters.StockPolicy": "networks.sb3_import.shooters.SB3Policy",
    "networks.foreign.shooters.StockShooter": "networks.sb3_import.shooters.SB3Shooter",
    "networks.foreign.statistics.Statistics": "networks.sb3_import.normalization.NormalizationStats",
    "networks.generic.ConvNetwork": "networks.trunks.generic.ConvTrunk",
    "networks.generic.MlpNetwork": "networks.trunks.generic.MlpTrunk",
    "networks.memory.GruMemory": "networks.recurrent.GruMemory",
    "networks.memory.LstmMemory": "networks.recurrent.LstmMemory",
    "networks.memory.MemoryNetwork": "networks.recurrent.RecurrentNetwork",
    "networks.memory.NoMemory": "networks.recurrent.NoMemory",
    "networks.memory.Recall": "networks.recurrent.RecurrentOutput",
    "networks.memory_checkpoint.MemoryShooter": "networks.shooters.RecurrentShooter",
    "networks.network.Network": "networks.feed_forward.Network",
    "networks.network.Output": "networks.feed_forward.NetworkOutput",
    "networks.placement.AdaptiveNetwork": "networks.trunks.placement.AdaptiveTrunk",
    "networks.placement.PlacementNetwork": "networks.trunks.placement.PlacementTrunk",
    "networks.placement._Layer": "networks.trunks.placement._Layer",
    "networks.placement._Mean": "networks.trunks.placement._MeanPool",
    "networks.placement._Patches": "networks.trunks.placement._CosineFilter",
    "networks.placement._Positions": "networks.trunks.placement._PositionSums",
    "networks.shooter.NetworkShooter": "networks.shooters.NetworkShooter",
    "networks.shooter.PreferenceShooter": "networks.shooters.StatelessShooter",
    "networks.transfer.TrainedElsewhereWarning": "networks.checkpoints.conversion.TrainedElsewhereWarning",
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
    "training.comparison.Comparison": "training.experiments.comparison.Comparison",
    "training.comparison._HasFolder": "training.experiments.comparison._HasFolder",
    "training.config.memory.MemoryConfig": "training.config.recurrent.RecurrentConfig",
    "training.dqn.MaskedDQN": "training.algorithms.dqn.MaskedDQN",
    "training.learning.learning_rate": "training.algorithms.optimizer.learning_rate",
    "training.rollouts.SamplingPolicy": "training.algorithms.ppo.SamplingPolicy",
    "training.run_groups.RunGroup": "training.experiments.run_groups.RunGroup",
    "training.sb3_env.NativeVecEnv": "training.envs.sb3_env.NativeVecEnv",
    "training.state.History": "training.resume_state.RunHistory",
    "training.state.Score": "training.resume_state.Validation",
    "training.sweep.result.SweepError": "training.experiments.sweep_result.SweepError",
    "training.sweep.result.SweepResult": "training.experiments.sweep_result.SweepResult",
}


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
