import runpy
import sys
from collections import Counter

import pytest
from alfworld_engine import StockEngine, random_walk, transcript
from folders import ROOT
from household import GOALS, RECEPTACLES, write_game

from copic import Config, CoPiCAgent, CoPiCError
from copic.runs.run import Run
from copic_envs.alfworld import ALFWorld, HouseWithHabits
from copic_envs.alfworld.engine import Engine
from copic_envs.alfworld.games import parse_goal, read_game

EXAMPLES = ROOT / "examples"
HIDING_PLACES = [place for place in RECEPTACLES if place != "Desk_bar_a"]


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    """Every kind of task, with the apples in every receptacle in turn."""
    data = tmp_path_factory.mktemp("house")
    for split in ("train", "valid_unseen"):
        for kind in GOALS:
            for n, place in enumerate(HIDING_PLACES):
                write_game(data, split, f"{kind}-{n}", kind, (place, HIDING_PLACES[n - 3]))
    return ALFWorld(data)


def start(tmp_path, kind, max_steps=None):
    write_game(tmp_path, "train", kind, kind)
    domain = ALFWorld(tmp_path)
    env = domain.make_env(max_steps)
    return env, env.reset(options={"task": domain.tasks("train")[0]})[0]


def test_the_state_holds_what_was_seen_and_nothing_else(tmp_path):
    env, observation = start(tmp_path, "heat")
    assert observation["task"] == {
        "kind": "heat",
        "object": "apple",
        "target": "desk",
        "text": "heat some apple and put it in desk.",
    }
    receptacles = observation["state"]["receptacles"]
    assert receptacles[:3] == ["cabinet 2", "cabinet 1", "countertop 1"]
    state = {"receptacles": receptacles, "at": None, "holding": None, "contents": {}}
    state |= {"closed": [], "treated": [], "placed": {}, "steps": 0}
    assert observation["state"] == state
    for action, changes in [
        ("go to fridge 1", {"at": "fridge 1", "closed": ["fridge 1"]}),
        ("open fridge 1", {"closed": [], "contents": {"fridge 1": ["apple 1"]}}),
        ("take apple 1 from fridge 1", {"holding": "apple 1", "contents": {"fridge 1": []}}),
        ("go to microwave 1", {"at": "microwave 1", "closed": ["microwave 1"]}),
        ("heat apple 1 with microwave 1", {"treated": ["apple 1"]}),
        ("go to fridge 1", {"at": "fridge 1"}),
        ("cool apple 1 with fridge 1", {"treated": []}),
        (
            "move apple 1 to fridge 1",
            {
                "holding": None,
                "placed": {"apple 1": "fridge 1"},
                "contents": {"fridge 1": ["apple 1"]},
            },
        ),
        ("close fridge 1", {"closed": ["microwave 1", "fridge 1"]}),
    ]:
        observation, _, terminated, _, info = env.step(action)
        state |= changes | {"steps": state["steps"] + 1}
        assert (observation["state"], terminated, info["rejected"]) == (state, False, None)


def test_a_shared_spot_costs_two_steps_and_nonsense_is_rejected(tmp_path):
    env, _ = start(tmp_path, "pick", max_steps=6)
    env.step("go to cabinet 1")
    observation, _, _, _, info = env.step("go to cabinet 2")
    assert observation["text"] == "On the cabinet 2, you see nothing."
    assert (observation["state"]["at"], info["steps"], info["rejected"]) == ("cabinet 2", 2, None)
    for action in ("go to cabinet 2", "go to attic 1", "dance"):
        observation, _, _, truncated, info = env.step(action)
        assert (info["rejected"], info["steps"]) == ("Nothing happens.", 1)
    assert (observation["state"]["at"], truncated) == ("cabinet 2", True)


@pytest.mark.parametrize("kind", ["look", "two"])
def test_transcripts_equal_the_stock_engines(tmp_path, kind):
    game, arguments = read_game(write_game(tmp_path, "train", kind, kind)), list(sys.argv)
    walk = random_walk(game, 150, seed=1)
    assert transcript(Engine(game), walk) == transcript(StockEngine(game), walk)
    assert sys.argv == arguments


def test_games_in_one_process_do_not_disturb_each_other(house):
    games = [read_game(task.data) for task in house.tasks("train")[::30]]
    walks = [random_walk(game, 30, seed=2) for game in games]
    engines = [Engine(game) for game in games]
    turns = [list(map(Engine.step, engines, commands)) for commands in zip(*walks, strict=True)]
    for game, walk, texts in zip(games, walks, zip(*turns, strict=True), strict=True):
        assert list(texts) == [text for text, _ in transcript(Engine(game), walk)[1:]]


def test_the_loader_leaves_out_what_the_benchmark_does(tmp_path, monkeypatch):
    monkeypatch.setenv("ALFWORLD_DATA", str(tmp_path))
    with pytest.raises(CoPiCError, match="alfworld-download"):
        ALFWorld().tasks("train")
    good = write_game(tmp_path, "train", "good", "pick")
    write_game(tmp_path, "train", "unsolved", "pick", solvable=False)
    write_game(tmp_path, "train", "with_movable_recep", "pick")
    write_game(tmp_path, "train", "AppleSliced", "pick")
    write_game(tmp_path, "train", "no_game", "pick").unlink()
    assert [task.id for task in ALFWorld().tasks("train")] == ["good/trial"]
    good.write_text("{")
    with pytest.raises(CoPiCError, match="is not an ALFWorld game"):
        ALFWorld().tasks("train")


@pytest.mark.parametrize(
    ("text", "kind", "target"),
    [
        ("put a mug in desk.", "pick", "desk"),
        ("put two mug in desk.", "two", "desk"),
        ("put a hot mug in desk.", "heat", "desk"),
        ("clean some mug and put it in desk.", "clean", "desk"),
        ("cool some mug and put it in desk.", "cool", "desk"),
        ("examine the mug with the desklamp.", "look", None),
    ],
)
def test_goals(text, kind, target):
    assert parse_goal(text) == {"kind": kind, "object": "mug", "target": target, "text": text}


def test_the_bundled_programs_win_wherever_the_apples_lie(house):
    result = CoPiCAgent(house).evaluate()
    assert result.successes == result.episodes == 48


def test_training_replays_the_bundled_replies_and_the_example_plays(house, tmp_path, capsys):
    config = Config(episodes=4, tuning={"episodes": 0}, categories=["clean"])
    CoPiCAgent(house, selector="random", config=config).learn(tmp_path)
    assert all(usage.replayed for usage in Run(tmp_path).ledger.usages().values())
    runpy.run_path(EXAMPLES / "alfworld_agent.py")["watch"](CoPiCAgent.load(tmp_path, house))
    assert capsys.readouterr().out.endswith("to the desk 1.\nWon.\n")


def test_recorded_rounds_repair_a_buggy_pool(house, tmp_path):
    config = Config.layered(
        {"episodes": 4, "ppo": {"updates": 1}, "categories": ["pick", "two"]},
        {"programs": EXAMPLES / "repair" / "programs", "selector": {"name": "random"}},
    )
    agent = CoPiCAgent(house, planner=f"replay:{EXAMPLES / 'repair'}", config=config)
    before = agent.evaluate().categories
    assert before["two"].successes == 0 < before["pick"].successes < 8
    assert agent.learn(tmp_path).evaluate().successes == 16


def test_the_official_splits_have_the_published_sizes(official_games):
    sizes = {
        "train": [790, 650, 459, 533, 308, 813],
        "valid_seen": [35, 27, 16, 25, 13, 24],
        "valid_unseen": [24, 31, 23, 21, 18, 17],
    }
    for split, expected in sizes.items():
        counts = Counter(task.category for task in ALFWorld().tasks(split))
        assert [counts[category] for category in ALFWorld.categories] == expected


def test_official_transcripts_equal_the_stock_engines(official_games):
    for seed, task in enumerate(ALFWorld().tasks("valid_seen")[::35]):
        game = read_game(task.data)
        walk = random_walk(game, 30, seed)
        assert transcript(Engine(game), walk) == transcript(StockEngine(game), walk)


def test_the_bundled_programs_win_official_games(official_games):
    assert CoPiCAgent("alfworld").evaluate("validation", limit=24).successes == 24


def test_in_the_house_with_habits_a_kind_of_object_has_its_place(official_games):
    env, found = HouseWithHabits().make_env(200), Counter()
    mugs = [t for t in HouseWithHabits().tasks("valid_unseen") if "-Mug-None-CoffeeMachine" in t.id]
    for task in mugs[:8]:
        observation, _ = env.reset(options={"task": task})
        for place in observation["state"]["receptacles"]:
            env.step(f"go to {place}")
            contents = env.step(f"open {place}")[0]["state"]["contents"].get(place, [])
            found[place] += any(item.startswith("mug") for item in contents)
    [(place, games)] = found.most_common(1)
    assert (place.endswith(" 1"), games >= 6, found.total() < 12) == (True, True, True)


def test_a_restarted_game_plays_as_a_new_one(official_games):
    for task in ALFWorld().tasks("valid_seen")[::70]:
        game = read_game(task.data)
        engine, walk = Engine(game), random_walk(game, 40, 1)
        transcript(engine, random_walk(game, 40, 0))
        engine.restart()
        assert transcript(engine, walk) == transcript(Engine(game), walk)
