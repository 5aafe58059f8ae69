"""Agents as users write them, to be named as `opponents:NAME`."""

import threading
from typing import ClassVar

import numpy as np

from battleship_env import DuelPlane, Plane

may_load, may_answer = threading.Event(), threading.Event()


class InOrder:
    """Fires at the first open cell, and offers no scores."""

    def act(self, observations, rng=None):
        return observations[:, Plane.OPEN].reshape(len(observations), -1).argmax(axis=1)


class Stubborn:
    """Fires at A1 every time."""

    def act(self, observations, rng=None):
        return [0] * len(observations)


class Slow(InOrder):
    """Loads, and answers after its first shot, only when a test lets it."""

    def __init__(self):
        assert may_load.wait(30)

    def act(self, observations, rng=None):
        assert observations[:, Plane.OPEN].all() or may_answer.wait(30)
        return super().act(observations)


class Mirror(InOrder):
    """Sees the duel, and fires back at a cell at which it was fired at, if that is open."""

    observation_view = "duel"

    def act(self, observations, rng=None):
        liking = observations[:, Plane.OPEN] * (1 + observations[:, DuelPlane.INCOMING])
        return liking.reshape(len(observations), -1).argmax(axis=1)


class Planner:
    """Draws the order of its shots before the game, and remembers nothing but its place in it."""

    def initial_state(self, count, rng):
        return np.array([rng.permutation(100) for _ in range(count)])

    def act_with_state(self, observations, masks, state, rng):
        return state[:, 0], np.roll(state, -1, axis=1)


class Learner(InOrder):
    """Keeps each history, and opens fire where the first ship's bow lay in the last game."""

    histories: ClassVar[list] = []

    def __init__(self, history=()):
        self.history = history

    def adapted(self, history):
        self.histories.append(history)
        return Learner(history)

    def act(self, observations, rng=None):
        if self.history and observations[:, Plane.OPEN].all():
            return np.full(
                len(observations), self.history[-1].enemy_layout[0] % observations[0, 0].size
            )
        return super().act(observations)

    def lessons(self):
        return [f"you have played [b]{len(self.history)} games"]


class Clumsy(InOrder):
    """Has a placer that raises."""

    @property
    def placer(self):
        return self

    def place(self, count, rng):
        raise KeyError("anchor")


class Moody(InOrder):
    """Raises when asked for its scores, and for its second shot."""

    def scores(self, observations):
        raise KeyError("mood")

    def act(self, observations, rng=None):
        if not observations[:, Plane.OPEN].all():
            raise KeyError("powder")
        return super().act(observations)
