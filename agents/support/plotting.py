"""Making and saving plots, without a window and without pyplot's global state."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from battleship_env.internal import StrPath, quote, user_path, write_atomically

from .outputs import check_output_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Figure
else:
    Figure = Any  # for annotations, which must not cost the import of Matplotlib

_FORMATS = (".png", ".svg", ".pdf")


def as_label(text: str) -> str:
    """Escape a user's text, so that matplotlib neither reads it as math nor hides the label."""
    text = text.replace("$", r"\$")
    return " " + text if text.startswith("_") else text


def new_figure(width: float, height: float, *, laid_out: bool = True) -> Figure:
    """Return an empty figure, sized in inches. Axes placed by `add_axes` need no laying out."""
    import matplotlib.figure

    figure = matplotlib.figure.Figure(figsize=(width, height), dpi=110)
    figure.set_layout_engine("constrained" if laid_out else "none")
    return figure


def check_figure_path(path: Path, force: bool) -> None:
    """Refuse, before any long work, a path that `save_figure` should not or could not write."""
    check_output_path(path, _FORMATS, force, "draw")


def save_figure(figure: Figure, path: Path) -> None:
    """Write a figure atomically, in the format that the path's suffix names."""
    from matplotlib import rcParams
    from matplotlib.text import Text

    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # noted below, all at once
        figure.savefig(image, format=path.suffix[1:].lower())
    write_atomically(path, image.getvalue())
    texts = [text for text in figure.findobj(Text) if text.get_visible()]
    note_missing_glyphs("".join(text.get_text() for text in texts), rcParams["font.family"])


def note_missing_glyphs(text: str, families: Sequence[str] = ("DejaVu Sans",)) -> None:
    """Warn once if some characters of a picture's text are in none of its fonts."""
    from matplotlib.font_manager import FontProperties, findfont, get_font

    fonts = [get_font(findfont(FontProperties(family=[family]))) for family in families]
    drawn = [c for c in dict.fromkeys(text) if c.isprintable()]
    if missing := "".join(c for c in drawn if not any(f.get_char_index(ord(c)) for f in fonts)):
        note = f"the picture's font lacks {quote(missing)}, so boxes stand in for them"
        warnings.warn(note, stacklevel=1)


def save_if_asked(figure: Figure, path: StrPath | None, overwrite: bool) -> Figure:
    """Return a figure, after saving it if there is a path."""
    if path is not None:
        path = user_path(path)
        check_figure_path(path, overwrite)
        save_figure(figure, path)
    return figure
