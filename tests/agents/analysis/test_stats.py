"""`battleship stats`, and its screen."""

import json

import pytest
from driving import TINY, finished_game, playing, save_in, started_game, synchronous

from battleship_agents import review
from battleship_agents.analysis import notes
from battleship_agents.analysis.stats import games, stats
from battleship_env import Game

RULES = "custom (3x3, ships 2)"


@pytest.fixture
def files():
    """Won, won, lost, resigned, won against agents; two games of two people; one unfinished."""
    slow, unfinished = finished_game(misses=2), started_game(TINY)
    slow.notes |= {"hints": [[1], []], "heat_maps": [[1, 2, 5], [4]]}
    resigned = started_game(TINY, layout=["B2-C2"])
    resigned.fire("B2")
    resigned.notes["resigned"] = 0
    unfinished.fire("A1")
    people = [finished_game(opponent="human", won=won) for won in (True, False)]
    people[0].notes["names"], people[1].notes["names"] = ["[b]Bo", "Al"], ["Al", "[b]Bo"]
    lost, last = finished_game(won=False), finished_game(opponent="hunt", misses=1)
    return save_in(slow, finished_game(), lost, resigned, last, *people, unfinished, Game())


def test_figures_worked_out_by_hand(battleship, files):
    data = json.loads(battleship("stats --json").out)
    assert data == stats().to_data()
    assert [list(pairing.values()) for pairing in data["pairings"]] == [
        ["You", "random", RULES, 2, 2],
        ["Al", "[b]Bo", RULES, 0, 2],
        ["You", "hunt", RULES, 1, 0],
    ]
    assert data["streaks"] == {"current": 1, "most_wins": 2, "most_losses": 2}
    results = " ".join(game["result"] for game in data["games"])
    assert results == "won won lost resigned won won lost unfinished"
    assert data["games"][0] | {"date": None} == {
        "accuracy": review(files[0]).players[0].accuracy,
        **{"number": 1, "file": str(files[0]), "date": None, "player": "You", "opponent": "random"},
        **{"rules": RULES, "result": "won", "shots": 4, "hits": 2, "helped": 2},
    }
    (form,) = data["forms"]
    assert (form["games"], form["best_game"]) == (5, 2)
    assert form["hit_rates"] == pytest.approx([1 / 2, 1, 0, 2 / 3])
    assert form["hiding"] == [[0, 0, 0], [0, 0.2, 0.2], [0.8, 0.8, 0]]
    assert form["rim_share"] == pytest.approx(0.9)
    assert form["random_rim_share"] == pytest.approx(5 / 6, abs=0.03)


def test_the_printed_record_fits_80_columns_and_any_game_opens_in_review(battleship, files):
    printed = battleship("stats").out
    assert "Al v [b]Bo" in printed
    assert "Best win: 2 shots, against random (#2)." in printed
    assert printed.startswith("You have won 3 of 5 games.\nAccuracy, or how close")
    assert "7 of your 11 shots hit." in " ".join(printed.split())
    assert " 3  4  4  0" in battleship("stats --all").out
    assert max(map(len, printed.splitlines())) <= 80
    assert "You against hunt" in battleship("stats --review 5").out
    assert battleship("review 5").out == battleship("stats --review 5").out
    assert "You against hunt" in battleship("watch 5").out
    assert "there is no game 9" in battleship("stats --review 9", status=1).err


def test_the_plot_has_the_accuracy_of_each_game_played_to_its_end(files):
    (line,) = stats().plot().axes[0].lines
    assert list(line.get_xdata()) == [1, 2, 3, 5]
    assert line.get_ydata()[0] == pytest.approx(100 * review(files[0]).players[0].accuracy)


def test_only_a_changed_file_is_read_again_and_a_damaged_cache_is_rebuilt(
    files, data_folder, monkeypatch
):
    first, opened, load = stats().to_data(), [], Game.load
    monkeypatch.setattr(Game, "load", lambda path: opened.append(path) or load(path))
    assert (stats().to_data(), opened) == (first, [])
    finished_game(won=False, misses=1).save(files[0], overwrite=True)
    changed = stats().to_data()
    assert (changed["games"][0]["result"], set(opened)) == ("lost", {files[0]})
    cache = data_folder / "summaries.json"
    for damage in (cache.read_text()[:-9], "[2, {}]", '[1, {"a": 3}]'):
        cache.write_text(damage)
        assert stats().to_data() == changed


def test_the_latest_games_and_an_even_sample_of_the_rest_are_graded(monkeypatch):
    monkeypatch.setattr(games, "_LATEST_GRADED", 2)
    monkeypatch.setattr(games, "_EARLIER_GRADED", 3)
    save_in(*[finished_game()] * 11)
    assert [game.number for game in stats().games if game.accuracy] == [1, 5, 9, 10, 11]


def test_practice_counts_for_accuracy_and_not_for_wins():
    game = Game(TINY, solo=True)
    game.notes["opponent"] = notes.PRACTICE
    for player in (0, 1):
        game.place(player, ["B2-C2"])
        game.ready(player)
    for cell in ("B2", "C2"):
        game.fire(cell)
    save_in(game)
    record = stats()
    assert (record.games[0].result, record.games[0].accuracy) == ("practice", pytest.approx(1))
    assert (record.pairings, record.forms, record.streaks.current) == ([], [], 0)


def test_a_damaged_record_is_left_out_with_a_note(battleship, files):
    files[0].write_text(files[0].read_text()[:-30])
    printed = battleship("stats --json")
    assert f"{files[0]}: it is cut off" in printed.err
    assert [len(json.loads(printed.out)[key]) for key in ("games", "left_out")] == [7, 1]


def test_an_unfinished_game_shows_nothing_of_either_fleet(battleship):
    printed = []
    (path,) = save_in(Game())
    for layout in ("A1-B1", "B2-C2"):
        game = started_game(TINY, layout=[layout])
        game.fire("A3")
        game.save(path, overwrite=True)
        printed.append(battleship("stats").out + battleship("stats --json").out)
    assert printed[0] == printed[1]
    assert "unfinished" in printed[0]


def test_no_games_are_said_to_be_none(battleship):
    assert "No games yet" in battleship("stats").out
    assert json.loads(battleship("stats --json").out)["games"] == []


@pytest.mark.slow
@synchronous
async def test_the_screen_lists_the_games_and_opens_them_in_review(files):
    files[0].write_text("")
    async with playing() as person:
        await person.press("s")
        for shown in (
            "Streak: 1 win",
            "1 damaged record left out",
            "Al v [b]Bo",
            "You have won 2 of 4",
        ):
            assert shown in person.text
        await person.press("down", "down", "down", "enter")
        await person.until("Expected")
        assert "You against hunt" in person.text
        await person.tap("escape", "escape")
        assert person.page == "Start"
