"""Making and saving plots, without a window and without pyplot's global state."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from battleship_env.files import StrPath, write_atomically

from .outputs import check_output_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = (".png", ".svg", ".pdf")


def as_label(text: str) -> str:
    """Escape a user's text, so that matplotlib neither reads it as math nor hides the label."""
    text = text.replace("$", r"\$")
    return " " + text if text.startswith("_") else text


def new_figure(width: float, height: float) -> "Figure":
    """Return an empty figure whose size is in inches."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def check_figure_path(path: Path, force: bool) -> None:
    """Refuse, before any long work, a path that `save_figure` should not or could not write."""
    check_output_path(path, _FORMATS, force, "draw")


def save_figure(figure: "Figure", path: Path) -> None:
    """Write a figure atomically, in the format that the path's suffix names."""
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a name in another script
        figure.savefig(image, format=path.suffix[1:].lower())
    write_atomically(path, image.getvalue())


def finish(figure: "Figure", path: StrPath | None, overwrite: bool) -> "Figure":
    """End a result's `plot(path=None, *, overwrite=False)`: save it if asked, and return it."""
    if path is not None:
        path = Path(path).expanduser()
        check_figure_path(path, overwrite)
        save_figure(figure, path)
    return figure
