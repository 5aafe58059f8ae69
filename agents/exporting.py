"""Writing a network as an ONNX file, which plays without this package."""

import json
import logging
import os
import warnings
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from battleship_env import InputError, Plane
from battleship_env.arrays import Floats
from battleship_env.internal import (
    BattleshipDuelVectorEnv,
    RulesLike,
    StrPath,
    checked,
    rules_to_data,
    user_code,
    user_path,
    write_atomically,
)

from .loading import AgentLike, load
from .support.outputs import check_output_path
from .support.terminal import say

if TYPE_CHECKING:
    from torch import Tensor

    from .networks.feed_forward import Network

VERSION = 1
_PACKAGES = ("onnx", "onnxscript", "onnxruntime")
_TOLERANCE = 1e-3


@checked
def export(
    agent: AgentLike,
    file: StrPath,
    rules: RulesLike | None = None,
    *,
    overwrite: bool = False,
    trust: bool = False,
    progress: bool = False,
) -> Path:
    """Write an agent's network as ONNX, once onnxruntime agrees with it, and return the path.

    The model takes `observations`, float32 of shape `(batch, planes, rows, cols)` for any batch.
    It gives `preferences` and `occupancy`, both `(batch, cells)`, and `value`, `(batch,)`. Closed
    cells are already masked, so the shot is the argmax of the preferences.

    Args:
        agent: Anything that `load` takes and that has one of our networks.
        file: Where to write. The name must end in `.onnx`.
        rules: The rules to export for, as in `load`. The board's size is fixed in the file.
        overwrite: Replaces a file that exists.
        trust: Allows files that can run code, as in `load`.
        progress: Says on standard error what is being waited for.
    """
    path = user_path(file)
    check_output_path(path, [".onnx"], overwrite, "write")
    if missing := [package for package in _PACKAGES if not find_spec(package)]:
        raise InputError(f'exporting needs {", ".join(missing)}: pip install ".[export]"')
    shooter = load(agent, rules, trust=trust)

    from .networks.feed_forward import Network, first_weight

    network = getattr(shooter, "network", None)
    if not isinstance(network, Network):
        name = os.fspath(agent) if isinstance(agent, str | os.PathLike) else type(agent).__name__
        raise InputError(
            f"cannot export {name}: only a placement, adaptive, conv or mlp network can be "
            "exported, or one with a trunk of your own"
        )
    if progress:
        say("Converting the network and checking the result, which takes some seconds.")
    observations = first_weight(network).float().new_tensor(_sample_positions(network))
    with user_code(f"exporting the network {network.trunk_name}", network.trunk):
        model = _convert(network.eval(), observations, getattr(shooter, "temperature", 0.0))
        _check(model, network, observations)
    write_atomically(path, model)
    return path


def _sample_positions(network: "Network") -> Floats:
    """Return observations from all stages of a random game."""
    envs = BattleshipDuelVectorEnv(1, rules=network.rules, observation_view=network.view)
    rng, seen = np.random.default_rng(0), [envs.reset(seed=0)[0]]
    for _ in range(max(network.rules.cells, 16)):
        is_open = seen[-1][:, Plane.OPEN].reshape(1, -1)
        seen.append(envs.step((is_open * rng.random(is_open.shape)).argmax(axis=1))[0])
    return np.concatenate(seen[:: len(seen) // 16], dtype=np.float32)


def _convert(network: "Network", observations: "Tensor", temperature: float) -> bytes:
    import torch

    # The exporter logs and warns about its own workings, which no user can act on.
    logger = logging.getLogger("torch.onnx")
    with ExitStack() as restore, warnings.catch_warnings(action="ignore"):
        restore.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.ERROR)
        program = torch.onnx.export(
            network,
            (observations[:3],),
            input_names=["observations"],
            output_names=["preferences", "occupancy", "value"],
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of the user's files
    about = {
        "format": "battleship-onnx",
        "version": VERSION,
        "rules": rules_to_data(network.rules),
        "observation_view": network.view,
        "temperature": temperature,
    }
    program.model.metadata_props["battleship"] = json.dumps(about)
    return bytes(program.model_proto.SerializeToString())


def _check(model: bytes, network: "Network", observations: "Tensor") -> None:
    """Compare the outputs on batches of other sizes than the one that was traced."""
    import onnxruntime

    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    for batch in (observations[:1], observations):
        found = session.run(None, {"observations": batch.cpu().numpy()})
        for theirs, ours in zip(found, network(batch), strict=True):
            if not np.allclose(theirs, ours.numpy(force=True), _TOLERANCE, _TOLERANCE):
                raise InputError("the ONNX model's outputs differ from the network's")
