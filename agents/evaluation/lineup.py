"""Getting several agents ready to play: under one rule set, by name, and on workers."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from itertools import chain, count
from typing import Any

from battleship_env import InputError, Rules
from battleship_env.internal import Player, RulesLike, as_rules, is_agent

from ..loading import AgentLike, load_player, name_of, own_rules
from ..registry import builtin_name
from ..support.executors import open_executor
from .seed_groups import runs_of

Agents = AgentLike | Iterable[AgentLike] | Mapping[str, AgentLike]


def load_lineup(
    agents: Agents, rules: RulesLike | None, trust: bool, *, sweeps: bool = False
) -> tuple[Rules, dict[str, Player]]:
    """Return the rules, and the players by name. Without `rules`, the first agent's own apply.

    With `sweeps`, a sweep's folder stands for all its runs.
    """
    named = _named(agents, runs_of if sweeps else lambda agent: [agent])
    if not named:
        raise InputError("there are no agents to play; name at least one")
    if rules is None:
        rules = next(filter(None, (own_rules(each, trust) for each in named.values())), Rules())
    chosen = as_rules(rules)
    return chosen, {
        name: load_player(agent, chosen, name, trust=trust) for name, agent in named.items()
    }


def workers_for(
    named: Mapping[str, object], workers: int | None, scheduler: str | None
) -> AbstractContextManager[Executor | None]:
    """Open the executor that was asked for, once every agent or placer proves picklable."""
    if workers is not None or scheduler is not None:
        from ..support.jobs import pack

        for name, thing in named.items():
            pack(thing, name)
    return open_executor(workers, scheduler)


def _named(agents: Any, expand: Callable[[Any], list[Any]]) -> dict[str, AgentLike]:
    """Return the agents by their names, which are numbered where they repeat."""
    if is_agent(agents) or isinstance(agents, str) or not isinstance(agents, Iterable):
        agents = [agents]  # an agent may be a container too, as `nn.Sequential` is
    if isinstance(agents, Mapping):
        pairs = [
            (str(name) if run is agent else f"{name}/{run.name}", run)
            for name, agent in agents.items()
            for run in expand(agent)
        ]
    else:
        runs = chain.from_iterable(map(expand, agents))
        pairs = [(builtin_name(run) or name_of(run), run) for run in runs]
    named: dict[str, AgentLike] = {}
    for name, agent in pairs:
        labels = chain([name], (f"{name} ({copy})" for copy in count(2)))
        named[next(label for label in labels if label not in named)] = agent
    return named
