"""What every result can do."""

import io
import sys
import warnings

import pytest
from PIL import Image

from battleship_agents.support.plotting import as_label, new_figure
from battleship_agents.support.results import MappingResult, Table
from battleship_env import InputError


class Means(MappingResult[float]):
    def __init__(self, means):
        self.means = means

    def _entries(self):
        return self.means

    def table(self):
        return Table("8×8", ["agent", "shots"], [[k, f"{v} ± 1"] for k, v in self.items()], "▁█")

    def to_data(self):
        return dict(self)

    def _figure(self):
        figure = new_figure(2, 1, laid_out=False)
        figure.add_axes((0, 0, 1, 1)).text(0, 0, as_label(" ".join(self)))
        return figure


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", "8×8 Zoë船 3 ± 1 ▁█"),
        ("cp1252", "8×8 Zoë? 3 ± 1 _#"),
        ("ascii", "8x8 Zo?? 3 +- 1 _#"),
    ],
)
@pytest.mark.parametrize("show", [print, Means.show])
def test_a_result_prints_under_any_encoding(monkeypatch, show, encoding, words):
    output = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output, encoding, write_through=True))
    show(Means({"Zoë船": 3}))
    title, _header, rule, *rest = output.getvalue().decode(encoding).splitlines()
    assert " ".join([title, *rest]).split() == words.split()
    assert set(rule) == {"-"}


def test_a_plot_is_saved_without_a_warning_and_replaces_nothing_unasked(tmp_path):
    with warnings.catch_warnings(action="error"):
        Means({"Zoë\nКрейсер $": 3}).plot(tmp_path / "a.png")
    assert Image.open(tmp_path / "a.png").size == (220, 110)
    with pytest.raises(InputError, match="already exists"):
        Means({}).plot(tmp_path / "a.png", overwrite="no")
    with pytest.raises(InputError, match="path must be a path, not True"):
        Means({}).plot(True)


def test_characters_that_the_font_lacks_get_one_note(tmp_path):
    with pytest.warns(UserWarning, match="font lacks '船長'") as notes:
        Means({"船": 1, "船長": 2}).plot(tmp_path / "a.png")
    assert len(notes) == 1
