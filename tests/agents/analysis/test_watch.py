"""`watch`: the function, the command, its screen and its GIF."""

import io
import json
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from contract_agents import BOTTOM, Counter, Stubborn, Watcher
from driving import TINY, finished_game, save_in, showing, synchronous
from PIL import Image

from battleship_agents import advise, load, posterior, review, stats
from battleship_agents.analysis.watch import watch
from battleship_agents.cli import main
from battleship_agents.play.plain import watch as plain
from battleship_agents.play.tui.screens import watch as watching
from battleship_agents.play.tui.screens.watch import WatchScreen
from battleship_env import Game, InputError, Plane, Rules, observe
from battleship_env.game.referee import record_of

STORED = Path(__file__).parents[2] / "stored" / "v2" / "solo-game.json"
SMALL = Rules(5, 5, {"Cruiser": 3, "Destroyer": 2})


def unfinished(enemy):
    game = Game(SMALL, first=0)
    for player, layout in enumerate((["A1-C1", "E4-E5"], enemy)):
        game.place(player, layout)
        game.ready(player)
    for shot in ("C3", "A1", "A1", "D4"):
        game.fire(shot)
    return game


def test_a_seed_repeats_a_game_and_deals_every_agent_the_same_fleet():
    one, again, other = (watch(name, rules=SMALL, seed=4) for name in ("hunt", "hunt", "random"))
    assert one.to_data() == again.to_data() != other.to_data()
    assert one.game.reveal(1) == other.game.reveal(1)
    drawn = watch("hunt", rules=SMALL)
    assert watch("hunt", rules=SMALL, seed=drawn.seed).to_data() == drawn.to_data()


@pytest.mark.parametrize("flags", [{}, {"salvo": True}, {"extra_shot": True, "touching": False}])
def test_one_agent_plays_the_one_player_game(flags):
    rules = Rules(5, 5, SMALL.fleet, **flags)
    replay = watch("random", rules=rules, seed=0, save="game.json")
    assert {report.player for report in replay.game.reports} == {replay.game.winner} == {0}
    for frame in replay.frames:
        np.testing.assert_array_equal(frame.targets[0].observation, observe(rules, frame.reports))
    assert watch("game.json").to_data()["players"] == replay.to_data()["players"]


def test_any_agents_of_the_contract_can_play():
    watcher = Watcher()
    assert watch(watcher, Stubborn(), seed=0).game.reveal(1) == BOTTOM
    assert watcher.own_cells == {17}
    assert watcher.most_incoming > 17
    assert watch(Counter(), Counter(), seed=0).title().startswith("Counter against Counter (2)")
    with pytest.raises(InputError, match="KeyError: 'mood'"):
        watch("opponents:Moody")


def test_the_map_is_the_agents_own_aim_or_else_the_posterior():
    replay = watch("density", "opponents:InOrder", rules=SMALL, seed=0)
    frame = replay.frames[6]
    known = [target.observation for target in frame.targets]
    aim, scores = replay.heat(frame, 0).values, load("density", SMALL).scores(known[0][None])
    assert aim.argmax() == scores.argmax()
    assert not aim[known[0][Plane.OPEN].ravel() == 0].any()
    for shooter, heat in enumerate((replay.heat(frame, 0, chances=True), replay.heat(frame, 1))):
        np.testing.assert_array_equal(heat.values, posterior(known[shooter], SMALL).probabilities)


def test_ships_show_only_in_the_last_frame_of_a_finished_game():
    *earlier, last = watch("hunt", "random", rules=SMALL, seed=0).frames
    assert all(len(target.ships.unplaced()) == 2 for frame in earlier for target in frame.targets)
    assert not any(target.ships.unplaced() for target in last.targets)


@pytest.mark.slow
@synchronous
async def test_an_unfinished_game_looks_the_same_wherever_its_ships_lie(battleship):
    looks = []
    for enemy in (["B3-D3", "A5-B5"], ["C2-C4", "E1-E2"]):
        unfinished(enemy).save("game.json", overwrite=True)
        battleship("watch game.json --gif game.gif --force")
        async with showing(WatchScreen(watch("game.json"))) as person:
            await person.press("end")
            await person.until("v Review")  # the footer is drawn last
            screen = person.text
        looks.append((battleship("watch game.json").out, Path("game.gif").read_bytes(), screen))
    assert looks[0] == looks[1]
    assert "The game is unfinished." in screen


def test_the_gif_has_every_frame_and_the_record_opens_in_review(cli):
    Path("rules.yaml").write_text("{rows: 5, cols: 5, fleet: [3, 2]}")
    command = "watch hunt density --rules rules.yaml --seed 1 --gif a.gif --save a.json"
    assert cli(*command.split()).status == 0
    replay = watch("hunt", "density", rules="rules.yaml", seed=1)
    with Image.open("a.gif") as gif:
        assert gif.n_frames == len(replay.game.reports) + 1
        gif.seek(5)
        error = np.asarray(gif.convert("RGB"), int) - replay._draw(replay.frames[5])
    assert abs(error).mean() < 3
    players = json.loads(cli("review", "a.json", "--json").out)["players"]
    assert [player["name"] for player in players] == ["hunt", "density"]
    assert "no seat to take" in cli("play", "--resume", "a.json").err


@pytest.mark.filterwarnings("error")
def test_the_plot_shows_the_last_frame_and_warns_of_nothing():
    replay = watch("hunt", rules=SMALL, seed=0)
    replay.plot("last.png")
    with Image.open("last.png") as saved:
        pixels = np.asarray(saved.convert("RGB"))
    np.testing.assert_array_equal(pixels, replay._draw(replay.frames[-1]))


@pytest.mark.parametrize(
    "command",
    [
        "watch game.json --gif a.gif",
        pytest.param("review game.json --plot a.png", marks=pytest.mark.slow),
    ],
)
def test_a_name_that_the_font_lacks_gets_one_note(battleship, command):
    finished_game(opponent="大和").save("game.json")
    (note,) = battleship(command).err.split("Note: ")[1:]
    assert "font lacks '大和'" in note


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: watch("hunt", gif=True), "gif must be a path"),
        (lambda: watch("hunt", seed=-1), "seed must be at least 0"),
        (lambda: watch("hunt", chances="maybe"), "chances must be true or false"),
        (lambda: watch("hunt", sed=1), "did you mean 'seed'"),
        (lambda: watch("missing.json"), "cannot read missing.json"),
        (lambda: watch(finished_game()).gif(None), "path must be a path"),
        (lambda: watch(finished_game()).plot(3), "path must be a path"),
        (lambda: review("missing.json"), "cannot read missing.json"),
        (lambda: review("."), "cannot read ."),
        (lambda: advise(volley="4"), "volley must be a whole number"),
        (lambda: advise(None), "calls must be a list"),
        (lambda: stats(progress="often"), "progress must be true or false"),
        (lambda: stats().game("1"), "number must be a whole number"),
    ],
)
def test_a_bad_argument_is_an_input_error(call, reason):
    with pytest.raises(InputError, match=reason):
        call()


@pytest.mark.parametrize("encoding", ["cp1252", pytest.param("ascii", marks=pytest.mark.slow)])
def test_results_and_commands_print_under_any_encoding(monkeypatch, encoding):
    (path,) = save_in(finished_game(opponent="大和", misses=2))
    save_in(finished_game())

    def printed(action):
        stdout = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
        monkeypatch.setattr("sys.stdout", stdout)
        with suppress(SystemExit):
            action()
        return stdout.buffer.getvalue().decode(encoding)

    results = {"review": review(path), "stats": stats(), "advise": advise("a1 miss", TINY)}
    for name, result in {**results, "watch": watch(path)}.items():
        assert printed(partial(print, result)).count("\n") > 3, name
        assert set(printed(result.show).replace("??", "")).isdisjoint("?"), name
    for name, last in {"review": "Turning point", "watch": "You win in 4 shots"}.items():
        text = printed(partial(main, [name, str(path)]))
        assert last in text
        assert "?" not in text.replace("??", "")  # only the name is lost


def test_bad_requests_are_refused_before_anything_is_written(cli):
    Path("old.gif").write_text("precious")
    finished_game().save("game.json")
    for arguments, reason in {
        "hunt --save new.json --gif old.gif": "already exists",
        "hunt --gif film.mp4": "must end in .gif",
        "game.json hunt": "no second agent",
        "game.json --rules salvo": "not salvo",
        "densty": "did you mean 'density'",
        "gone.json": "No such file",
    }.items():
        assert reason in cli("watch", *arguments.split()).err
    assert sorted(path.name for path in Path().iterdir()) == ["game.json", "old.gif"]
    assert Path("old.gif").read_text() == "precious"


@pytest.mark.slow
def test_with_no_player_the_expert_plays_density(battleship):
    assert (
        "expert against density" in battleship("watch --rules rows=4,cols=4 --rules fleet=3-2").out
    )


def test_no_help_or_message_shows_python(battleship):
    listing = battleship("--help").out.partition("Commands:")[2]
    assert "..." not in listing
    for command in re.findall(r"^  (\w+)", listing, re.MULTILINE):
        assert not re.search(r"[<>{}]|\[\[|=True", battleship(f"{command} --help").out), command
    Path("old.gif").write_text("")
    assert battleship("watch hunt --gif old.gif", status=1).err.endswith("pass --force\n")


def test_games_with_no_shot_and_resigned_games_can_be_watched(cli):
    resigned = unfinished(["B3-D3", "A5-B5"])
    resigned.notes["resigned"] = 0
    for game, verdict in ((Game(SMALL), "unfinished"), (resigned, "Player 2 wins")):
        game.save("record", overwrite=True)
        assert verdict in cli("watch", "record").out
        assert cli("watch", "record", "--gif", "game.gif", "--force").status == 0


def test_the_version_2_record_opens_and_other_games_stay_version_1():
    game = Game.load(STORED)
    assert (game.solo, game.winner, len(game.reports)) == (True, 0, 6)
    assert record_of(game).to_json() == STORED.read_text()
    assert json.loads(record_of(Game()).to_json())["version"] == 1


def test_the_plain_form_steps_as_it_is_told(battleship, monkeypatch):
    monkeypatch.setattr(plain, "is_interactive", lambda: True)
    finished_game(opponent="[b]hunt").save("game.json")
    printed = battleship("watch game.json --plain", "", "back", "what", "end").out
    captions = [line for line in printed.splitlines() if "shot 1" in line or "win" in line]
    assert captions == ["Your shot 1", "[b]hunt's shot 1", "Your shot 1", "You win in 2 shots!"]


@pytest.mark.slow
@synchronous
async def test_the_screen_plays_pauses_and_steps(monkeypatch):
    replay = watch("density", "hunt", seed=0)
    async with showing(WatchScreen(replay)) as person:
        await person.press("home", "right", "right", "right", "left")
        assert f"{replay.caption(replay.frames[2])}   Paused" in person.text
        assert person.text.count("aim: it fires at high numbers") == 2
        await person.until("space Play")
        await person.tap("question_mark")
        assert "Space pauses" in person.text
        await person.tap("escape", "m")
        assert person.text.count("chance of a ship") == 2
        monkeypatch.setattr(watching, "SPEEDS", (1e-3, 1e-3, 1e-3, 100))
        await person.press("m", "end", "left", "left", "left", "up", "space")
        await person.until(replay.caption(replay.frames[-1]))
