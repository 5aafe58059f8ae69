"""What a user might write, and name as `user_code:...`."""

import os
import signal
from pathlib import Path

import numpy as np
import torch


class FirstOpen:
    def act(self, observations, rng=None):
        return observations[:, 0].reshape(len(observations), -1).argmax(axis=1)


class Stuck:
    def __init__(self, rules, seed):
        self.cell = rules.cols + 1

    def act(self, observations, rng=None):
        return np.full(len(observations), self.cell)


class Crashing:
    def act(self, observations, rng=None):
        raise KeyError("oops")


class TopRows:
    def place(self, count, rng):
        return [["A1-E1", "F1-I1", "A2-C2", "D2-F2", "G2-H2"]] * count


class Trunk(torch.nn.Module):
    def __init__(self, rules, width=4):
        super().__init__()
        self.conv = torch.nn.Conv2d(8 + len(rules.fleet), width, 3, padding=1)

    def forward(self, observations):
        return self.conv(observations)


class NanTrunk(Trunk):
    """Goes wrong in its third update."""

    updates = 0

    def forward(self, observations):
        self.updates += self.training
        return super().forward(observations) * (torch.nan if self.updates >= 3 else 1)


class FatalTrunk(Trunk):
    """Kills the first process that trains it, and only that one."""

    def __init__(self, rules, flag):
        super().__init__(rules)
        self.flag = Path(flag)

    def forward(self, observations):
        if self.training and not self.flag.exists():
            self.flag.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().forward(observations)
