"""Options that several commands share, and what they do with a result."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from ..support.results import Result

AgentsArgument = Annotated[
    list[str],
    Argument(
        metavar="AGENT ...",
        help="Built-in names (random, hunt, parity, density, expert, ppo, dqn, student, "
        "league), checkpoints, run or sweep folders, module:factory or llm:PROVIDER/MODEL.",
    ),
]
RulesOption = Annotated[
    list[str] | None,
    Option(
        metavar="RULES",
        help="classic, named-hits, salvo, ten-ship, a file of rules, or single rules such as "
        "sinkings=silent or salvo,rows=8,shots_per_turn=3. "
        "Default: classic, or a trained agent's own.",
    ),
]
SeedOption = Annotated[int | None, Option(metavar="N", help="The same seed gives the same games.")]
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
        help="Allow an agent's file, or a saved game, to run code of its own.",
    ),
]
WorkersOption = Annotated[int | None, Option(metavar="N", help="The number of local processes.")]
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


def joined(rules: list[str] | None) -> str | None:
    """Return all that `--rules` was given, as the library reads it."""
    return ",".join(rules) if rules else None


def forwarded(arguments: dict[str, Any], *own: str) -> dict[str, Any]:
    """Return a command's `locals()` for its library function, less its `own` and `Output`'s."""
    arguments = arguments | ({"rules": joined(arguments["rules"])} if "rules" in arguments else {})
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
