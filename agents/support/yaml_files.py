"""The reader of rules, under the name that the agents' code knows it by."""

from battleship_env.rules import RulesLike
from battleship_env.rules import as_rules as read_rules

__all__ = ["RulesLike", "read_rules"]
