"""`battleship export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from . import options


def export(
    agent: Annotated[
        str,
        Argument(
            metavar="AGENT", help="A shipped network such as ppo, a checkpoint or a run folder."
        ),
    ],
    file: Annotated[Path, Argument(metavar="FILE.onnx", help="Where to write the model.")],
    rules: options.RulesOption = None,
    force: options.ForceOption = False,
    trust: options.TrustOption = False,
) -> None:
    """Write an agent's network as an ONNX file, and check it with onnxruntime."""
    from ..exporting import export

    path = export(agent, file, rules, overwrite=force, trust=trust, progress=True)
    print(f"Wrote {path}. Its shot is the argmax of its first output, `preferences`.")
