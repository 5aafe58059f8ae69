"""Agents as users write them, to be named as `play.opponents:NAME`."""

import threading

from battleship_env import Plane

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
