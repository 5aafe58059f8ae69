"""Agents that use each part of the contract, and that fail unless it is honoured."""

import numpy as np

from battleship_env import DuelPlane, Plane

TOP = ["A1-E1", "F1-I1", "A2-C2", "D2-F2", "G2-H2"]
BOTTOM = ["A10-E10", "F10-I10", "A9-C9", "D9-F9", "G9-H9"]


def first_open(observations):
    return observations[:, Plane.OPEN].reshape(len(observations), -1).argmax(axis=1)


class Fixed:
    def __init__(self, layout=BOTTOM):
        self.layout = layout

    def place(self, count, rng):
        return [self.layout] * count


class Counter:
    """Fires at cell 0, 1, 2... from its state alone, so a wrong row fires at a closed cell."""

    def initial_state(self, count, rng):
        return np.zeros(count, np.int64)

    def act_with_state(self, observations, masks, state, rng):
        assert masks.dtype == bool
        assert (masks.argmax(axis=1) == state).all()
        return state, state + 1


class Watcher:
    """Notes what the duel view shows of its own grid."""

    observation_view = "duel"

    def __init__(self):
        self.own_cells, self.most_incoming = set(), 0

    def act(self, observations, rng=None):
        self.own_cells |= set(observations[:, 13:18].sum(axis=(1, 2, 3)).tolist())
        incoming = observations[:, DuelPlane.INCOMING].sum(axis=(1, 2))
        self.most_incoming = max(self.most_incoming, incoming.max())
        return first_open(observations)


class Copycat:
    """Fires first where the enemy's ships lay last time, and then hides as the enemy did."""

    def __init__(self, history=()):
        self.history = history
        self.placer = None
        self.liking = np.zeros(100)
        if history:
            self.placer = Fixed(history[-1].enemy_layout)
            self.placer.place = lambda count, rng: np.tile(history[-1].enemy_layout, (count, 1))
            for position, length in zip(history[-1].enemy_layout, (5, 4, 3, 3, 2), strict=True):
                self.liking[position % 100 + np.arange(length) * (10 if position > 99 else 1)] = 1

    def adapted(self, history):
        assert not self.history, "only the agent as given is adapted"
        return type(self)(history)

    def act(self, observations, rng=None):
        is_open = observations[:, Plane.OPEN].reshape(len(observations), -1)
        return (is_open * (1 + self.liking)).argmax(axis=1)


class Together(Copycat):
    @staticmethod
    def act_together(agents, observations, rng):
        pairs = zip(agents, observations, strict=True)
        return np.concatenate([Copycat.act(agent, seen[None]) for agent, seen in pairs])

    def act(self, observations, rng=None):
        assert not self.history
        return super().act(observations)


class Stubborn:
    """Always hides at the bottom, and fires from the top."""

    placer = Fixed()

    def act(self, observations, rng=None):
        return first_open(observations)
