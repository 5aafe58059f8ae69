"""The saved games: each counts once, and forgetting does not depend on the clock."""

import json
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from driving import finished_game, save_in

from battleship_agents import stats
from battleship_agents.analysis import saves

STORED = Path(__file__).parents[2] / "stored"


def learnt():
    return [file.name for _, file in saves.games_to_learn_from(500)]


def test_a_game_counts_once_under_any_spelling_of_its_path(data_folder, tmp_path, monkeypatch):
    (inside,) = save_in(finished_game())
    finished_game().save("g.json")
    Path("below").mkdir()
    Path("link").symlink_to(tmp_path)
    Path("shortcut.json").symlink_to(inside)
    spellings = ["g.json", "below/../g.json", "link/g.json", "shortcut.json"]
    for name in spellings:
        saves.remember(Path(name))
    assert (len(stats().games), len(learnt())) == (2, 2)
    assert saves.is_last(inside)
    unresolved = [str(tmp_path / name) for name in spellings]
    (data_folder / "recent.json").write_text(json.dumps(unresolved))
    monkeypatch.setattr(saves, "data_folder", lambda: tmp_path / "link" / data_folder.name)
    assert (len(stats().games), len(learnt())) == (2, 2)


@pytest.mark.parametrize("hours", [1, 9, 10_000])
def test_forgetting_holds_when_the_clock_goes_back(hours):
    def save_at(moment):
        (path,) = save_in(finished_game())
        return path.rename(path.with_stem(saves.stamp(moment))).name

    save_at(datetime.now() + timedelta(hours=hours))
    saves.forget()
    assert learnt() == []
    later = save_at(datetime.now() - timedelta(hours=hours))
    assert learnt() == [later]


def test_a_forgotten_file_stays_so_until_it_holds_a_new_game():
    finished_game().save("g.json")
    saves.remember(Path("g.json"))
    saves.forget()
    Path("g.json").touch()
    assert learnt() == []
    finished_game(misses=1).save("g.json", overwrite=True)
    assert learnt() == ["g.json"]


def test_the_version_2_list_is_read(data_folder):
    for day, path in enumerate(save_in(finished_game(), finished_game()), 1):
        path.rename(path.with_stem(saves.stamp(datetime(2020, 1, day))))
    shutil.copy(STORED / "v3" / "forgotten.json", data_folder)
    assert learnt() == ["2020-01-01-000000-000000.json"]


def test_games_beyond_the_list_are_forgotten_by_date(monkeypatch):
    monkeypatch.setattr(saves, "_MOST_FORGOTTEN", 1)
    for year, path in enumerate(save_in(*[finished_game()] * 3), 2020):
        path.rename(path.with_stem(saves.stamp(datetime(year, 1, 1))))
    saves.forget()
    (new,) = save_in(finished_game())
    assert learnt() == [new.name]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"version": 99}, "format version 99"),
        ({"until": "last Tuesday"}, "until"),
        ({"until": "2020-13-45-000000-000000"}, "until"),
        ({"until": None}, "games is missing"),
        ({"games": "all"}, "games"),
    ],
)
def test_an_unreadable_list_is_reported_and_nothing_is_learnt(data_folder, keys, reason):
    save_in(finished_game())
    data = {
        "format": "battleship-forgotten",
        "version": 1,
        "until": saves.stamp(datetime(2020, 1, 1)),
    }
    (data_folder / "forgotten.json").write_text(json.dumps(data))
    assert len(learnt()) == 1
    (data_folder / "forgotten.json").write_text(json.dumps(data | keys))
    with pytest.warns(UserWarning, match=f"(?s)forgotten.json: .*{reason}"):
        assert learnt() == []
