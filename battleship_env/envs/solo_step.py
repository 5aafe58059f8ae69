"""A step of a batch of one-player games with all that it reports, in one call."""

from ..arrays import Bools, Bytes, Floats, Ints, Records
from ..core.engine import step_solo_row, write_masks
from ..core.jit import lean_kernel


@lean_kernel
def step_and_report(
    spec: Records,
    boards: Records,
    ship_at: Bytes,
    planes: Bytes,
    show_mask: bool,
    cells: Ints,
    done: Bools,
    rewards: Floats,
    flags: Bools,
    counts: Ints,
    masks: Bytes,
) -> None:
    """Step each game but those that were `done`, and so have just been restarted.

    `done` is brought up to date, and the arrays after it are filled in. The rows of `flags` are
    terminated, truncated and illegal, and then all True. Those of `counts` are shots and hits.
    """
    flags[:3], flags[3:] = False, True
    for index in range(len(boards)):
        rewards[index] = 0
        if not done[index]:
            step_solo_row(spec, boards, ship_at, planes, cells, index, rewards, flags)
        done[index] = flags[0, index] | flags[1, index]
        counts[0, index], counts[1, index] = boards[index].shots, boards[index].hits
    if show_mask:
        write_masks(planes, masks)
    else:
        masks.fill(1)
