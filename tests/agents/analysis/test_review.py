"""The review's figures, and `battleship review`."""

import json
import runpy
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from driving import showing, synchronous
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_hex

import battleship_agents
from battleship_agents.analysis import saves
from battleship_agents.analysis.board_image import Highlight
from battleship_agents.analysis.notes import note_memory, player_names
from battleship_agents.analysis.review import expert_game, fleets, shots, text
from battleship_agents.analysis.review.graph import graph
from battleship_agents.analysis.review.players import PlayerReview, review_sides, review_steps
from battleship_agents.analysis.review.shots import judge_shots
from battleship_agents.analysis.review.timeline import Moment
from battleship_agents.analysis.review.win_probability import win_probabilities
from battleship_agents.play.tui.screens.review import ReviewScreen
from battleship_env import Game, InputError, PastGame, Rules, Ship, cell_name
from battleship_env.internal import Runner, as_rules, info_state_of
from battleship_env.notation.layouts import parse_layout
from battleship_env.players.player import as_player

FIT_SCRIPT = Path(__file__).parents[3] / "scripts" / "fit_winning_chance.py"
# A 2-ship on this board lies in four ways: the ends are hit with chance 1/4, the rest with 1/2.
STRIP = Rules(1, 5, (Ship("[b]$\\frac$ Tug", 2),))
SMALL = Rules(5, 5, (Ship("Long", 3), Ship("Short", 2)))
SMALL_LAYOUTS = (["A1-C1", "E4-E5"], ["B3-D3", "A5-B5"])


def played(rules, layouts, shots, opponent="random"):
    game = Game(rules, first=0)
    game.notes["opponent"] = opponent
    for player, layout in enumerate(layouts):
        game.place(player, layout)
        game.ready(player)
    for shot in shots.split():
        game.fire(shot)
    return game


def strip_game(opponent="random"):
    return played(STRIP, (["A1-B1"], ["C1-D1"]), "A1 E1 D1 D1 E1 C1 C1", opponent)


@pytest.fixture
def few_tries(monkeypatch):
    """Rate fleets on a few games, where a test does not look at the rating."""
    monkeypatch.setattr(fleets, "_FULL_EFFORT", 1)


@pytest.fixture
def review(cli, few_tries):
    """Save a game, run the command on it, and return what it printed."""

    def run(game, *arguments, status=0):
        if game is not None:
            game.save("game.json", overwrite=True)
        printed = cli("review", *["game.json"] * (game is not None), *arguments)
        assert printed.status == status, printed.err
        return printed.err if status else printed.out

    return run


def test_figures_worked_out_by_hand(few_tries):
    review, _ = review_sides(strip_game())
    assert [shot.chance for shot in review.shots] == pytest.approx([1 / 4, 2 / 3, 1 / 2, 1])
    assert [shot.best_chance for shot in review.shots] == pytest.approx([1 / 2, 2 / 3, 1 / 2, 1])
    assert [shot.best for shot in review.shots] == [1, 3, 4, 2]
    assert review.accuracy == pytest.approx(29 / 32)
    assert review.luck == pytest.approx(2 - 29 / 12)
    assert [shot.number for shot in review.costliest] == [1]


def test_the_three_costliest_shots_come_worst_first():
    game = played(SMALL, SMALL_LAYOUTS, "A1 A2 C3 B2 E1 C2 E5 D2 A2 E2")
    review = PlayerReview(0, list(judge_shots(game, 0)), None)
    costs = sorted((shot.cost for shot in review.shots), reverse=True)
    assert costs[3] > 0
    assert [shot.cost for shot in review.costliest] == costs[:3]


def opening(volley):
    return list(judge_shots(played(Rules.preset("salvo"), (None, None), volley), 0))


def test_a_volley_is_judged_as_the_expert_plans_it_whatever_its_order():
    huddle, backwards = opening("E5 F5 E6 F6 D5"), opening("D5 F6 E6 F5 E5")
    volley = huddle[0].volley
    assert (volley.rivals, volley.grade) == (backwards[0].volley.rivals, backwards[0].volley.grade)
    assert volley.grade < 0.85
    assert {shot.label for shot in huddle if shot.cost} == {"bunched"}
    assert PlayerReview(0, huddle, None).accuracy == pytest.approx(volley.grade)
    assert [shot.volley for shot in PlayerReview(0, huddle, None).costliest] == [volley]
    spots = [divmod(cell, 10) for cell in volley.rivals.values()]
    assert all(abs(a - c) + abs(b - d) > 1 for (a, b), (c, d) in combinations(spots, 2))
    for mirror in (0, 9):  # which swaps the colours of the chessboard
        planned = " ".join(cell_name(10 * row + abs(mirror - col)) for row, col in spots)
        assert opening(planned)[0].volley.grade == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["classic", "salvo"])
def test_the_expert_makes_no_poor_shot_and_random_fire_makes_many(rules):
    game = battleship_agents.watch("expert", "random", rules=rules, seed=0).game
    expert, random = (PlayerReview(seat, list(judge_shots(game, seat)), None) for seat in (0, 1))
    assert not expert.poor_shots
    assert sum(random.poor_shots.values()) > 3
    assert random.accuracy < 0.75 < 0.85 < expert.accuracy


def test_poor_shots_get_plain_labels():
    fleet = ["A1-E1", "A3-D3", "D5-F5", "A7-C7", "A9-B9"]
    shots = ["J9", "I10", "J10", "J1", "E5", "H8", "F5"]
    turns = " ".join(f"{shot} J{row}" for row, shot in enumerate(shots, 1))
    labels = [shot.label for shot in judge_shots(played(Rules(), (fleet, fleet), turns), 0)]
    assert labels[2:] == ["wasted", "long shot", None, "strayed", None]


def test_help_is_noted_for_the_shots_that_followed_it(review):
    game = strip_game()
    game.notes |= {"hints": [[2, 9], []], "heat_maps": [[1, 2, 4], []]}
    (player,) = json.loads(review(game, "--json"))["players"]
    assert (player["hints"], player["heat_maps"]) == ([2], [1, 2, 4])
    assert "Help: a hint for shot 2; the heat map for shots 1-2, 4." in review(game)
    game = played(Rules(5, 5, SMALL.fleet, salvo=True), SMALL_LAYOUTS, "A1 A2 B1 B2 C1 C2")
    game.notes["hints"] = [[3], []]
    assert [shot.help for shot in judge_shots(game, 0)] == [(), (), ("hint",), ("hint",)]


def test_the_story_gives_the_winners_lead_and_the_largest_swing_its_way(few_tries):
    sharp = battleship_agents.watch("random", "density", rules=SMALL, seed=0).game
    result = battleship_agents.review(sharp)
    assert (sharp.winner, result.opponent, len(result.players)) == (1, None, 2)
    assert "density " in result.story()["Why"]
    assert f"aimed better ({result.sides[1].accuracy:.0%} against" in result.story()["Why"]
    chances = [moment.chance for moment in result.course]
    at = np.diff(chances).argmin()
    assert f"from {chances[at]:.0%} to {chances[at + 1]:.0%}." in result.story()["Turning point"]
    assert (len(chances), chances[-1]) == (len(sharp.reports) + 1, 0)
    lucky = played(SMALL, (SMALL_LAYOUTS[1], SMALL_LAYOUTS[0]), "A1 A1 E5 B2 B1 C4 E4 D2 C1")
    assert battleship_agents.review(lucky).story()["Why"].startswith("You had more luck")


@pytest.mark.parametrize(
    "preset",
    [
        "classic",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in (
                "salvo",
                "ten-ship",
                "sinkings=silent",
                "sinkings=unnamed,shots_per_turn=3",
            )
        ),
    ],
)
def test_the_chance_of_winning_is_fair_to_both_seats_and_calibrated(preset):
    rules = as_rules(preset)
    player = as_player(battleship_agents.load("density", rules), rules)
    sample_positions = runpy.run_path(str(FIT_SCRIPT))["sample_positions"]
    known, turns, left, _, won = sample_positions(player, 300, 0.1, np.random.default_rng(0))
    chances = win_probabilities(known, turns, left, rules)
    assert chances + win_probabilities(known[:, ::-1], 1 - turns, left, rules) == pytest.approx(1)
    favourite, favourite_won = np.maximum(chances, 1 - chances), won == (chances > 0.5)
    assert favourite_won.mean() == pytest.approx(favourite.mean(), abs=0.05)
    assert np.mean((chances - won) ** 2) < (0.23 if rules.names_sinkings else 0.24)  # a coin: 0.25


def against_memory(earlier, layout):
    """Let `density+memory` sink a fleet, after games in which it saw the `earlier` ones."""
    rules, none, rng = Rules(), np.empty(0, np.int64), np.random.default_rng(0)
    history = [PastGame(None, parse_layout(each, rules), none, none, True) for each in earlier]
    player = as_player(battleship_agents.load("density+memory"), rules).after(history)
    game = played(rules, (layout, ["F6-J6", "F8-I8", "F10-H10", "H4-J4", "I2-J2"]), "", "league")
    game.notes["level"] = "hard"
    note_memory(game, history, player.agent.lessons())
    runner = Runner.resume(player, (), rng)
    while game.turn is not None:
        own = game.observation(0)[0].argmax()
        game.fire(runner.call(info_state_of(game, 1), rng) if game.turn else own)
    return game


def test_a_loss_to_memory_is_said_first_and_those_shots_are_not_graded(few_tries):
    fleet = ["A1-E1", "J2-J5", "A4-A6", "C10-E10", "I10-J10"]
    game = against_memory([fleet], fleet)
    result = battleship_agents.review(game)
    assert next(iter(result.story().values())).startswith(
        "hard remembered your last game: you had used this very fleet before"
    )
    side, data = result.opponent, result.to_data()["opponent"]
    assert (side.accuracy, side.poor_shots, side.costliest) == (None, {}, [])
    assert {shot["grade"] for shot in data["shots"]} == {None}
    assert data["memory"]["gain"] > 2
    assert "luck" not in str(result)
    del game.notes["memory"]
    game.notes["learning"] = True
    assert "can look like luck" in battleship_agents.review(game).story()["Why"]


@pytest.mark.slow
def test_a_memory_of_random_fleets_is_given_no_credit(few_tries):
    *earlier, fleet = (Game(seed=seed).place(0) for seed in range(6))
    result = battleship_agents.review(against_memory(earlier, fleet))
    assert "remembered" not in result.story()["Why"]
    assert (result.opponent.memory.games, result.opponent.accuracy > 0.9) == (5, True)


def test_a_shot_that_followed_the_hint_is_the_best():
    game = battleship_agents.watch("expert", rules=Rules(6, 6, (4, 3, 2)), seed=0).game
    assert any(shot.cost for shot in judge_shots(game, 0))
    game.notes["hints"] = [list(range(1, 37)), []]
    assert all(shot.best == shot.report.cell for shot in judge_shots(game, 0))


def test_like_misses_get_like_labels_even_beside_a_sunk_ship():
    fleet = ["A1-E1", "A3-D3", "D5-F5", "A7-C7", "A9-B9"]
    calls = ["A9", "B9", "E5", "H8", "C9", "B8", "H2", "I5"]
    turns = " ".join(f"{shot} J{row}" for row, shot in enumerate(calls, 1))
    labels = [shot.label for shot in judge_shots(played(Rules(), (fleet, fleet), turns), 0)]
    assert labels[3:] == ["strayed"] * 5


def test_a_small_swing_is_no_turning_point(few_tries):
    assert battleship_agents.review(played(Rules(), (None, None), "J10")).story() == {}


def test_a_shot_can_be_tried_again():
    game = strip_game()
    first, second, *_ = judge_shots(game, 0)
    assert (
        text.retry(game, first, [2]) == "That is as good as any shot! It had a 50% chance to hit."
    )
    assert text.retry(game, first, [4]).startswith("Much the same as before: 50% as good")
    assert text.retry(game, second, [4]).startswith("Worse than before: 50% as good")
    for cells, reason in (([0], "A1 was no longer open"), ([1, 2], "name 1 cell")):
        with pytest.raises(InputError, match=reason):
            text.retry(game, second, cells)


def test_a_game_alone_is_set_beside_the_experts_on_the_same_fleet():
    game = battleship_agents.watch("random", rules=SMALL, seed=0).game
    expert = expert_game(game)
    assert expert.reveal(1) == game.reveal(1)
    assert len(expert.reports) < len(game.reports)
    assert f"in {len(expert.reports)} shots" in battleship_agents.review(game).story()["Expert"]


def test_the_graph_has_a_bar_as_high_as_each_chance():
    course = [Moment((), (shot, shot), chance) for shot, chance in enumerate((0.5, 1, 1 / 6, 0))]
    assert graph(course, 9, 3).plain.splitlines()[:3] == ["100%  █  ", " 50% ▄█··", "  0% ██▄ "]
    assert graph(course, 33, 3).plain.splitlines()[3].split() == ["shot", "0", "1", "2", "3"]
    volley = [Moment((), (0, 0), 0.5), Moment((), (5, 0), 0.5)]
    assert graph(volley, 79, 3).plain.splitlines()[3].split() == ["shot", "0", "5"]


def test_a_game_in_which_nobody_fires_back_has_no_chance_of_winning(review):
    game = battleship_agents.watch("hunt", rules=SMALL, seed=0).game
    data = json.loads(review(game, "--json"))
    labels = [axes.get_xlabel() for axes in battleship_agents.review(game).plot().axes]
    assert labels == ["", "", "shot", ""]  # the expert, the summary, the shots and the maps
    assert (data["winning_chance"], data["opponent"], len(data["players"])) == ([], None, 1)
    assert "Accuracy" in review(game)


@pytest.mark.slow
@synchronous
async def test_the_screen_opens_on_both_sides_and_steps_through_either(few_tries):
    game = strip_game("[red]x")
    game.notes["hints"] = [[2], []]
    async with showing(ReviewScreen(game)) as person:
        assert all(each in person.text for each in ("Your chance of winning", "[red]x ", "Why: "))
        await person.tap("right", "right")
        assert "─ Shot 2 ─" in person.text
        assert "a hint for shot 2" in person.text
        await person.tap("p")
        assert "[red]x's shots" in person.text
        await person.tap("o")
        assert "Turning point: " in person.text


def test_a_long_game_on_huge_rules_gets_no_more_work_than_a_short_one(monkeypatch):
    huge, efforts = Rules(26, 26, tuple(Ship(f"Ship {n}", 3) for n in range(32))), []

    def posterior(observation, rules, effort):
        efforts.append(effort)
        return SimpleNamespace(probabilities=np.ones((rules.rows, rules.cols)), exact=False)

    def work(rules, turns):
        efforts.clear()
        calls = " ".join(cell_name(cell // 2, rules) for cell in range(2 * turns))
        list(judge_shots(played(rules, (None, None), calls), 0))
        return sum(efforts)

    monkeypatch.setattr(shots, "posterior", posterior)
    assert work(Rules(), 16) == 16
    assert work(huge, 90) == pytest.approx(work(huge, 10))
    assert work(huge, 90) < 5
    assert fleets._batch_shape(Rules()) == (32, 16)
    assert fleets._batch_shape(huge) == (2, 4)


def test_progress_adds_up(few_tries):
    for opponent in ("random", "human"):
        steps, game = [], strip_game(opponent)
        review_sides(game, steps.append)
        assert sum(steps) == review_steps(game)


@pytest.fixture(scope="module")
def judge():
    rules = Rules()
    others = fleets.simulate_random_fleets(rules, lambda _: None)
    return lambda layout: fleets.rate_fleet(parse_layout(layout, rules), rules, others)


@pytest.mark.slow
def test_the_rim_hides_a_fleet_and_the_middle_gives_it_away(judge):
    rim = judge(["A1-E1", "J2-J5", "A4-A6", "C10-E10", "I10-J10"])
    middle = judge(["C5-G5", "D6-G6", "E4-G4", "D7-F7", "C4-D4"])
    assert middle.mean_shots + 3 < middle.random_mean_shots < rim.mean_shots - 3
    assert middle.percentile < 30 < 75 < rim.percentile


@pytest.mark.slow
def test_the_ship_in_the_open_is_found_first(judge):
    found = judge(["A1-E1", "J1-J4", "A8-A10", "E5-E7", "I10-J10"])
    assert (found.first_found, found.first_found_share > 0.5) == ("Submarine", True)


@pytest.mark.slow
def test_a_fleet_and_its_mirror_image_hide_equally_well(judge):
    """A shooter with a fixed opening would tell these two far apart."""
    one = judge(["A1-E1", "B3-B6", "H2-J2", "C9-E9", "E5-F5"])
    other = judge(["F1-J1", "I3-I6", "A2-C2", "F9-H9", "E5-F5"])
    assert abs(one.mean_shots - other.mean_shots) < one.ci95 + other.ci95 < 2


def test_noise_in_the_random_fleets_means_does_not_flatten_the_percentile():
    rng = np.random.default_rng(0)
    others = rng.normal(0, 1, (4000, 1)) + rng.normal(0, 4, (4000, 16))
    assert fleets._percentile(1.0, others) == pytest.approx(84, abs=2)


def test_the_json_keys_are_kept(review):
    data = json.loads(review(strip_game(), "--json"))
    (player,) = data.pop("players")
    assert (data["rules"], data["winner"]) == ("custom (1x5, ships 2)", 0)
    assert " ".join(data) == "rules winner why winning_chance opponent"
    assert data["winning_chance"][-1] == {"shots": [4, 3], "chance": 1}
    assert (data["opponent"]["name"], data["opponent"].keys()) == ("random", player.keys())
    assert " ".join(player) == (
        "player name hits accuracy luck costliest poor_shots hints heat_maps fleet memory shots"
    )
    assert " ".join(player["fleet"]) == (
        "mean_shots ci95 tries random_mean_shots percentile first_found first_found_share"
    )
    assert player["shots"][0] == {
        "number": 1,
        "cell": "A1",
        "outcome": "miss",
        "ship": None,
        "chance": 0.25,
        "best_cell": "B1",
        "best_chance": 0.5,
        "volley": 1,
        "grade": 0.5,
        "label": None,
        "exact": True,
        "heat_map": [[0.25, 0.5, 0.5, 0.5, 0.25]],
    }


def test_the_function_gives_the_commands_figures_and_prints_nothing(review, capsys):
    printed = review(strip_game(), "--json")
    for game in (strip_game(), "game.json"):
        result = battleship_agents.review(game)
        assert result.to_json() == printed.strip()
    assert capsys.readouterr() == ("", "")
    assert result.players[0].accuracy == pytest.approx(29 / 32)
    assert str(result).splitlines()[3].split()[:5] == ["You", "4", "2", "2.4", "91%"]
    with pytest.raises(ValueError, match="game must be a Game or a path, not 3"):
        battleship_agents.review(3)


def test_the_picture_plots_the_chances_and_marks_the_shot_and_the_best_cell(few_tries):
    result = battleship_agents.review(strip_game())
    figure = result.plot()
    assert figure.get_suptitle().endswith("You win in 4 shots!")
    _, course, _, shots, maps, *opponent = figure.axes
    assert list(course.lines[0].get_ydata()) == [moment.chance for moment in result.course]
    misses, hits = (points.get_offsets() for points in shots.collections)
    np.testing.assert_allclose([*misses, *hits], [(1, 1 / 4), (3, 1 / 2), (2, 2 / 3), (4, 1)])
    assert [bar.get_height() for bar in shots.patches] == pytest.approx([1 / 2, 2 / 3, 1 / 2, 1])
    assert not any(axes.images for axes in opponent)
    sheet = maps.images[0].get_array()
    size = len(sheet) // 3  # two cells of caption, and the one row
    edges = [to_hex(sheet[2 * size + 2, size * col + size // 2] / 255) for col in (0, 1)]
    assert edges == [Highlight.CHOSEN.value[0], Highlight.BEST.value[0]]


@pytest.mark.slow
def test_text_and_picture_show_names_as_typed(review, tmp_path):
    printed = review(strip_game("[red]$x^$"), "--maps", "--plot", "review.svg")
    for shown in (printed, (tmp_path / "review.svg").read_text().replace("\\$", "$")):
        assert "You against [red]$x^$" in shown
        assert f"Your {STRIP.fleet[0].name} is usually found first" in " ".join(shown.split())
    assert ">25*50 50 50 25" in printed
    assert "#4 C1 100%, the best" in printed
    assert "already exists" in review(strip_game(), "--plot", "review.svg", status=1)


@pytest.mark.parametrize("opponent", ["random", "human"])
@pytest.mark.parametrize("form", ["--json", "--maps"])
def test_an_unfinished_game_tells_nothing_of_the_enemy_fleet(review, opponent, form):
    own, enemies = SMALL_LAYOUTS[0], (["B3-D3", "A5-B5"], ["C2-C4", "E1-E2"])
    games = [played(SMALL, (own, enemy), "C3 A1 A1 D4", opponent) for enemy in enemies]
    one, other = (review(game, form) for game in games)
    assert one == other
    assert "C3" in one
    assert [each.hiding is None for each in review_sides(games[0])] == [opponent == "human", True]


def test_a_game_without_shots_is_reviewed_as_far_as_it_goes(review, tmp_path):
    assert "Shots: none so far" in review(Game(), "--plot", "review.svg")
    assert (tmp_path / "review.svg").read_text().count("Shots: none so far") == 2


def test_the_last_game_needs_no_name_and_a_damaged_one_is_refused(review, tmp_path):
    assert "no game to review yet" in review(None, status=1)
    path = tmp_path / "game.json"
    strip_game().save(path)
    saves.remember(path)
    assert "You win in 4 shots" in review(None)
    path.write_text(path.read_text()[:-30])
    assert "it is cut off" in review(None, status=1)


@given(st.recursive(st.none() | st.integers() | st.text(), st.lists, max_leaves=3))
def test_any_opponent_note_is_refused_or_gives_a_printable_name(note):
    game = Game()
    game.notes["opponent"] = note
    try:
        names = player_names(game)
    except ValueError:
        return
    assert "".join(names).isprintable()


def test_a_human_opponent_may_be_written_in_any_case():
    assert player_names(strip_game(" Human ")) == player_names(strip_game("human"))
