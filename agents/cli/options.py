"""Options that several commands share, and what they do with a result."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from ..support.results import Result

AgentsArgument = Annotated[
    list[str],
    Argument(
        metavar="AGENT",
        help="Built-in names (random, hunt, parity, density, expert, ppo, dqn, student, "
        "league), checkpoints, run folders or module:factory.",
    ),
]
RulesOption = Annotated[
    str | None,
    Option(
        metavar="RULES",
        help="classic, named-hits, salvo, ten-ship, or a file of custom rules. "
        "The default is a checkpoint's own, or else classic.",
    ),
]
SeedOption = Annotated[
    int | None, Option(min=0, metavar="N", help="The same seed gives the same games.")
]
SeriesOption = Annotated[
    int, Option(metavar="N", help="Play in series of N games, within which agents remember.")
]
JsonOption = Annotated[bool, Option("--json", help="Print the results as JSON.")]
PlotOption = Annotated[
    Path | None, Option(metavar="FILE", help="Draw the results into a .png, .svg or .pdf file.")
]
PlainOption = Annotated[
    bool, Option("--plain", help="Go line by line, as happens when not on a terminal.")
]
ForceOption = Annotated[bool, Option("--force", help="Replace an output file that exists.")]
TrustOption = Annotated[
    bool,
    Option(
        "--trust",
        help="Allow files that can run code: a stable-baselines3 .zip, a checkpoint that "
        "names its own network class, or a saved game against module:factory.",
    ),
]
WorkersOption = Annotated[
    int | None, Option(min=1, max=1024, metavar="N", help="The number of local processes.")
]
SchedulerOption = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
ConfigArgument = Annotated[
    str,
    Argument(
        metavar="CONFIG",
        help="A YAML file, a shipped config such as ppo, dqn or league, or a run folder.",
    ),
]


def forwarded(arguments: dict[str, Any], *own: str) -> dict[str, Any]:
    """Return a command's `locals()` for its library function, less its `own` and `Output`'s."""
    kept = ("as_json", "plot", "force", *own)
    return {name: value for name, value in arguments.items() if name not in kept}


class Output:
    """Where a command's result goes. Make it first: it refuses a bad `--plot` before any work."""

    def __init__(self, as_json: bool, plot: Path | None = None, force: bool = False) -> None:
        from ..support.plotting import check_figure_path

        self.as_json, self.plot, self.force = as_json, plot, force
        if plot:
            check_figure_path(plot, force)

    def write(self, result: "Result", *, json: str | None = None, **details: bool) -> None:
        """Print a result as JSON or by its `show(**details)`, and draw it if asked to."""
        if json or self.as_json:
            print(json or result.to_json())
        else:
            result.show(**details)
        if self.plot:
            result.plot(self.plot, overwrite=self.force)
