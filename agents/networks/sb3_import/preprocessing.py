"""Working out which view a model reads, and what its wrappers made of that view."""

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from battleship_env import InputError, Plane, Rules, View
from battleship_env.arrays import Bools, Bytes, Ints
from battleship_env.internal import describe_rules, quote, view_shape

from ..shooters import Float32s
from .source import MASK, PLANES, NormalizationStats, SourceModel, planes_of

MAX_FRAMES = 64


class InputLayout(NamedTuple):
    """One way that wrappers lay out observations of a view.

    Attributes:
        view: The view.
        frames: How many observations are stacked.
        order: In the shape of the model's input, where each number comes from in a row that
            holds the flattened observations, oldest first, and then the mask.
        repeats_first: Whether the stack begins full of the first observation, and not of padding.
        padding: One flattened observation, or 0 for zeros.
    """

    view: View
    frames: int
    order: Ints
    repeats_first: bool = False
    padding: Any = 0


@dataclass(frozen=True)
class Preprocessor:
    """Turns observations of a view into what a model was given in training."""

    rules: Rules
    actions: int
    arrangement: InputLayout
    statistics: dict[str, NormalizationStats]
    keys: tuple[str, ...]  # those of a dict observation, or none for an array

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one observation of the view."""
        return view_shape(self.arrangement.view, self.rules)

    @property
    def earlier_size(self) -> int:
        """The numbers of earlier observations that a game must keep for the stack."""
        return (self.arrangement.frames - 1) * math.prod(self.shape)

    def prepare(
        self, observations: Bytes, masks: Bools, earlier: Float32s, fresh: Bools
    ) -> tuple[dict[str, Any] | Float32s, Float32s]:
        """Return the model's input, and the observations to keep for its next one."""
        frame = observations.reshape(len(observations), math.prod(self.shape)).astype(np.float32)
        statistics = self.statistics.get(PLANES)
        if statistics and statistics.mean.size != self.arrangement.order.size:
            frame, statistics = statistics.apply(frame), None  # normalised, and then stacked
        first = frame if self.arrangement.repeats_first else 0 * frame + self.arrangement.padding
        earlier = np.where(fresh[:, None], np.tile(first, self.arrangement.frames - 1), earlier)
        stack = np.hstack([earlier, frame])
        planes = np.hstack([stack, masks])[:, self.arrangement.order]
        if statistics:
            planes = statistics.apply(planes)
        mask = self.statistics[MASK].apply(masks) if MASK in self.statistics else masks
        parts = {PLANES: planes, MASK: mask.astype(np.float32)}
        return {key: parts[key] for key in self.keys} or planes, stack[:, frame.shape[1] :]

    def frames_of(self, given: NDArray[Any]) -> NDArray[Any]:
        """Undo the arrangement of the model's input: `(batch, frames, *shape)`, oldest first."""
        size = self.arrangement.frames * math.prod(self.shape)
        rows = np.zeros((len(given), size + self.actions))
        rows[:, self.arrangement.order] = given
        return rows[:, :size].reshape(len(given), -1, *self.shape)


def infer_preprocessor(
    model: SourceModel, rules: Rules, statistics: dict[str, NormalizationStats]
) -> Preprocessor:
    """Return how to feed a model under `rules`, or say why its spaces fit no view."""
    name, choices = model.name, model.policy.action_space
    space: Any = model.policy.observation_space
    actions = rules.cells if choices == spaces.Discrete(rules.cells) else 2 * rules.cells
    if choices != spaces.Discrete(actions):
        raise InputError(
            f"{name} chooses from {quote(choices)}, but under {describe_rules(rules)} rules the "
            f"actions are Discrete({rules.cells}), or Discrete({actions}) with place_ships. "
            "Name the rules that it was trained under"
        )
    keys = tuple(space.spaces) if isinstance(space, spaces.Dict) else ()
    mask_fits = MASK not in keys or space[MASK].shape == (actions,)
    if keys and not (set(keys) - {MASK} == {PLANES} and mask_fits):
        raise InputError(
            f"{name} reads {quote(space, 200)}, but the only dict that can be shown is "
            f"aec_env's: `{PLANES}`, and an `{MASK}` of {actions} actions"
        )
    shape = planes_of(space).shape
    is_array = isinstance(planes_of(space), spaces.Box | spaces.MultiBinary)
    views = list(View) if actions == rules.cells else [View.DUEL]  # placing needs the own grid
    fitting = [
        Preprocessor(rules, actions, each, statistics, keys)
        for view in (views if is_array else ())
        for each in _layouts(view, rules, actions, math.prod(shape))
        if each.order.shape == shape
    ]
    if not fitting:
        shapes = ", ".join(f"{view} {view_shape(view, rules)}" for view in views)
        raise InputError(
            f"{name} reads observations of {f'shape {shape}' if is_array else quote(space)}, which "
            f"fit no view under {describe_rules(rules)} rules, whether flattened or stacked: "
            f"{shapes}. Name the rules that it was trained under"
        )
    named = model.tag and model.tag.view
    fitting.sort(key=lambda each: (each.arrangement.view != named, each.arrangement.frames))
    inputs = _first_that_fits(fitting, model)
    return replace(inputs, arrangement=_with_padding(inputs, model))


def _layouts(view: View, rules: Rules, actions: int, size: int) -> Iterator[InputLayout]:
    """Do to an array of indices what the usual wrappers do to observations."""
    shape = view_shape(view, rules)
    one = np.arange(math.prod(shape))
    mask = one.size + np.arange(actions)
    frames = size // one.size
    if 1 <= frames <= MAX_FRAMES:
        stack = np.arange(frames * one.size).reshape(frames, *shape)
        yield InputLayout(view, frames, np.concatenate(stack, axis=-1))  # as it is, VecFrameStack
        yield InputLayout(view, frames, np.concatenate(stack, axis=0))  # channels_order="first"
        yield InputLayout(view, frames, stack.ravel())  # flattened before any stacking
        yield InputLayout(view, frames, stack, repeats_first=True)  # FrameStackObservation
    yield InputLayout(view, 1, np.moveaxis(one.reshape(shape), 0, -1))  # channels last
    yield InputLayout(view, 1, np.concatenate([one, mask]))  # aec_env's dict, flattened
    yield InputLayout(view, 1, np.concatenate([mask, one]))  # the same with its keys sorted


def _first_that_fits(fitting: list[Preprocessor], model: SourceModel) -> Preprocessor:
    """Choose by the statistics or the last input, which also betrays a wrapper of the user's."""
    name, last = model.name, model.last_input()
    if statistics := fitting[0].statistics.get(PLANES):
        for inputs in fitting:
            if statistics.mean.size in (inputs.arrangement.order.size, math.prod(inputs.shape)):
                return inputs
        raise InputError(
            f"the VecNormalize statistics have shape {statistics.mean.shape}, but {name} reads "
            f"observations of shape {fitting[0].arrangement.order.shape}; they are another model's"
        )
    if last is None:
        return fitting[0]
    if not np.isin(last, (0, 1)).all():
        raise InputError(
            f"{name} was trained on values from {last.min():.3g} to {last.max():.3g}, but every "
            "view holds only 0 and 1. Of the wrappers that scale observations, only VecNormalize "
            "can be repeated here; for another, write an agent that applies it"
        )
    for inputs in fitting:
        if not inputs.arrangement.view.has_planes:
            return inputs
        states = inputs.frames_of(last)[:, -1, : Plane.SINKING].sum(axis=1)
        if (states == 1).all(axis=(1, 2)).any():  # read this way, each cell is in one state
            return inputs
    raise InputError(
        f"{name} reads the right shape for {describe_rules(fitting[0].rules)} rules, but its last "
        "observations in training were not their planes. Name the rules that it was trained "
        "under or, if a wrapper rearranged the planes, write an agent that applies it"
    )


def _with_padding(inputs: Preprocessor, model: SourceModel) -> InputLayout:
    """Find what a game's first stack was filled with, which no space records."""
    arrangement, env = inputs.arrangement, model.attributes.get("env")
    # `VecFrameStack` fills with zeros, and only `FrameStackObservation` gives frames an axis.
    if arrangement.frames == 1 or not (arrangement.repeats_first or arrangement.order.ndim == 1):
        return arrangement
    with suppress(EOFError, OSError):  # its processes have been closed
        if env is not None and env.has_attr("padding_type"):
            kind, value = (env.get_attr(f"padding_{name}", 0)[0] for name in ("type", "value"))
            padding = np.ravel(planes_of(value)).astype(np.float32)
            return arrangement._replace(repeats_first=kind == "reset", padding=padding)
        if env is not None and not arrangement.repeats_first:
            return arrangement
    has_planes = arrangement.view.has_planes
    if not (has_planes or inputs.rules.has_volleys):  # a game's first observation is zeros too
        return arrangement
    last = model.last_input(unscaled=PLANES in inputs.statistics)
    if last is not None and last.shape[1:] != arrangement.order.shape:
        return arrangement  # it was normalised first, and so stacked by `VecFrameStack`
    for stack in () if last is None else inputs.frames_of(last):  # look for a game just begun
        if not stack[0].any():
            return arrangement._replace(repeats_first=False)
        if stack[:2, Plane.OPEN].all() if has_planes else not stack[:2, : inputs.rules.cells].any():
            return arrangement._replace(repeats_first=True)
    guess = "its first observation" if arrangement.repeats_first else "zeros"
    warnings.warn(
        f"{model.name} does not show how its stack of frames was padded, so each game's stack "
        f"begins full of {guess}. If it was padded otherwise, load the model with its "
        "environment, as in PPO.load(file, env), and pass that",
        stacklevel=2,
    )
    return arrangement
