"""The report, in a real browser."""

import json
import os
import re
import shutil

import numpy as np
import pytest
from boxes import (
    BROKEN,
    FIRST,
    HINTED,
    LAST,
    RANKED,
    STUBBORN,
    Boxes,
    BoxesEnv,
    TwoBoxes,
    program,
    reply,
    write_programs,
)
from conftest import KEY, required
from folders import saved_run
from hypothesis import given, strategies as st
from playwright.sync_api import sync_playwright
from shop import Shop

from copic import AwaitingReplies, Config, CoPiCAgent, CoPiCError, Task, write_report
from copic.core.files import write_records
from copic.runs.run import Run, read_episodes
from copic.tools.report import episodes
from copic.tools.report.charts import Chart

MARKUP = "</script></pre><img src=x onerror=alert(1)>{{ 7*7 }}<!--"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


class MarkedUp(Boxes):
    caveat = MARKUP

    def tasks(self, split, seed=0):
        return [*super().tasks(split), *(Task(f"{n}", "coin", MARKUP) for n in range(24))]


@pytest.fixture(scope="module")
def browser(request):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    required(request, chromium, "Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def show(browser):
    page, trouble = browser.new_page(), []
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))

    def show(run, width=1280):
        page.set_viewport_size({"width": width, "height": 700})
        page.goto(write_report(run).as_uri())
        return page

    yield show
    page.close()
    assert trouble == []


class Nested(Boxes):
    """Its state has leaves that change and leaves that do not, and it renders."""

    def build_env(self):
        return NestedEnv()


class NestedEnv(BoxesEnv):
    def observe(self, text):
        seen = super().observe(text)
        seen["state"]["status"] = {"name": "Val", "hp": 9 - self.steps, "gold": 0}
        return seen

    def render(self):
        return f"[{len(self.shut)} shut]"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """One of each kind that the page must tell the truth about."""
    root = tmp_path_factory.mktemp("runs")

    def train(name, domain, kind, sources, **settings):
        programs = write_programs(root / f"{name}-programs", **sources)
        config = Config(**settings)
        CoPiCAgent(domain, programs=programs, selector=kind, config=config).learn(root / name)

    train("trained", Boxes(), "features", {"ranked": RANKED}, practice={"episodes": 1_500})
    waits = '["wait", "wait", "{}", "wait"]'
    late = program(
        f'{waits.format("open black")} if state["steps"] < 3 else ["open " + task["hint"]]'
    )
    slow = program(f'{waits.format("wait")} if state["steps"] < 3 else state["nothing"]')
    train("random", Nested(), "random", {"late": late, "slow": slow}, selector={"guarantee": False})
    ordering = "COUNT = 8  # tune 0..8\n" + program('[f"order {COUNT}"] * 25')
    train("costs", Shop(), "first", {"mine": ordering}, tuning={"episodes": 480})
    programs = write_programs(root / "first", first=FIRST, last=LAST)
    with pytest.raises(AwaitingReplies):
        CoPiCAgent(Boxes(), planner="manual", programs=programs, selector="features").learn(
            root / "unfinished"
        )
    pgpo = saved_run(3, root).rename(root / "pgpo")
    for path in pgpo.glob("*/validation.jsonl"):
        long = [e.model_copy(update={"decisions": e.decisions * 40}) for e in read_episodes(path)]
        write_records(path, long)
    return root


def test_a_trained_run_opens_with_its_gain_and_gives_both_scores(runs, show):
    page = show(runs / "trained")
    headline = page.inner_text("#headline")
    assert "On 6 tasks that decided nothing in training" in headline
    assert re.search(r"Gain in reward: \+0\.\d+ \(\S+ to \+0\.\d+\)", headline)
    assert "It all came from the selector." in headline
    assert re.search(r"The selector serves.*reward 0.8 vs 0\.\d", page.inner_text(".verdict"))
    assert "as served" in page.inner_text("#outcome")
    page.click("#jumps .is-overruled")
    page.click(".chosen a")
    page.wait_for_selector(".program[open] code:text('round0-ranked')")


def test_a_random_run_never_speaks_of_a_selector_serving(runs, show):
    page = show(runs / "random")
    assert "Random choice among the programs serves" in page.inner_text(".verdict")
    assert not re.search(
        "(?i)the selector", page.text_content("#headline") + page.text_content("#rounds")
    )
    assert "random choice" in page.text_content("#figures")


def test_an_unfinished_run_says_so_and_claims_nothing(runs, show):
    page = show(runs / "unfinished")
    assert page.inner_text("#headline h2").startswith(
        "Not finished. Training has gained nothing yet"
    )
    assert "has not come to the selector yet" in page.inner_text(".verdict")
    assert "random" not in page.inner_text("#selector")
    assert page.locator(".why", has_text="On validation tasks: reward").count() == 2


def test_a_run_with_only_costs_leads_with_the_reward(runs, show):
    page = show(runs / "costs")
    assert (
        page.inner_text("#headline h2") == "Training paid: the agent beats the best given program."
    )
    assert "Gain in reward: +202.\nIt all came from tuning." in page.inner_text("#headline")
    assert not re.search("(?i)won", page.text_content("#headline") + page.text_content("#rounds"))
    assert page.locator(".list .tag").count() == 0
    assert page.locator(".list b").first.inner_text() == "-10"
    assert re.match(
        r"round0-mine-tuned\s+serves", page.locator(".program summary").first.inner_text()
    )


def test_tokens_that_bought_nothing_are_named_and_charts_stay_modest(server, show, tmp_path):
    server.script(reply(STUBBORN))
    programs, config = write_programs(tmp_path / "given", a=FIRST), Config(evolution={"rounds": 9})
    agent = CoPiCAgent(TwoBoxes(), planner="openai:m", programs=programs, config=config)
    page = show(agent.learn(tmp_path / "run") and tmp_path / "run")
    assert "The 360 tokens spent on revisions bought nothing." in page.inner_text("#headline")
    assert re.match(
        r"Worse than round0-a on 12 validation tasks \(", page.locator(".why").nth(1).inner_text()
    )
    won = page.locator("figure", has_text="Won (%)")
    assert [won.locator(part).count() for part in ("circle", ".interval")] == [2 * 4] * 2
    assert (
        len({line.get_attribute("stroke-dashoffset") for line in won.locator("polyline").all()})
        == 2
    )


def test_a_bad_decision_is_one_click_away_and_keeps_its_place(runs, show):
    page = show(runs / "random")
    page.fill("#filter", "round 0")
    page.select_option("#order", "reward")
    rewards = [float(text) for text in page.locator(".list > :visible b").all_inner_texts()]
    assert rewards == sorted(rewards)
    assert len(rewards) == 6
    page.click("#jumps .is-fault")
    assert "KeyError: 'nothing'" in page.inner_text("#candidates .bad")
    assert {*page.locator("#state mark").all_inner_texts()} in ({"3", "6"}, {"4", "5"})
    before = page.inner_text("#outcome"), page.inner_text("#counter")
    page.reload()
    assert (page.inner_text("#outcome"), page.inner_text("#counter")) == before
    page.keyboard.press("Home")
    assert sorted(page.locator("#candidates mark").all_inner_texts()) == ["open black", "wait"]
    page.fill("#filter", "served")
    assert page.inner_text("#screen") == "[3 shut]"
    page.locator(".list > :visible").last.click()
    page.click("#jumps .is-rejection")
    assert "Rejected: no such box" in page.inner_text("#steps")


def test_an_envs_picture_is_shown(show, tmp_path):
    class Painted(NestedEnv):
        def render(self):
            return np.zeros((400, 640, 3), np.uint8)

    domain = type("Painting", (Boxes,), {"build_env": lambda self: Painted()})()
    CoPiCAgent(domain, programs=write_programs(tmp_path / "p", a=FIRST)).learn(tmp_path / "run")
    picture = show(tmp_path / "run").locator("#screen img")
    assert picture.evaluate("async each => (await each.decode(), each.naturalWidth)") == 320


def test_an_env_that_dies_when_it_draws_is_shown_without_pictures(tmp_path):
    class Headless(NestedEnv):
        def render(self):
            os._exit(9)

    domain = type("Dark", (Boxes,), {"build_env": lambda self: Headless()})()
    CoPiCAgent(domain, programs=write_programs(tmp_path / "p", a=FIRST)).learn(tmp_path / "run")
    assert [e.success for e in read_episodes(Run(tmp_path / "run").served_file)] == [True] * 12


def test_the_keyboard_reaches_everything_in_a_few_presses(runs, show):
    page = show(runs / "costs")
    page.focus(".list")
    first = page.inner_text("#outcome")
    for key, counter in (("ArrowRight", 2), ("End", 4), ("ArrowLeft", 3), ("ArrowDown", 1)):
        page.keyboard.press(key)
        assert page.inner_text("#counter") == f"decision {counter} of 4"
    assert page.inner_text("#outcome") != first
    page.keyboard.press("ArrowUp")
    assert page.inner_text("#outcome") == first
    focused = [
        (page.keyboard.press("Tab"), page.evaluate("document.activeElement.id"))[1]
        for _ in range(8)
    ]
    assert "next" in focused


def test_a_pgpo_run_shows_its_whole_chats_and_its_rule(runs, show):
    page = show(runs / "pgpo")
    assert "SFT alone" in page.inner_text("#headline")
    assert "The one chosen wins the most tasks" in page.inner_text("#iterations")
    page.click("#whole summary")
    turns = int(page.inner_text("#counter").split()[-1])
    assert page.locator("#chat .model").count() == turns >= 40
    page.locator("#chat .model").last.click()
    page.wait_for_selector(f"#counter:text('decision {turns} of')")


@pytest.mark.parametrize("kind", ["trained", "random", "unfinished", "costs", "pgpo"])
def test_a_phone_shows_whole_numbers_and_buttons_that_stay(runs, show, kind):
    page = show(runs / kind, width=360)
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    heights = page.locator(".wide td").evaluate_all("all => all.map(cell => cell.offsetHeight)")
    assert 0 < max(heights) < 36  # one line each
    assert re.search(r"0: -?\d", page.locator(".values").first.inner_text())
    page.locator("#task").scroll_into_view_if_needed()
    box = page.locator("#next").bounding_box()
    assert min(box["width"], box["height"]) >= 44
    assert 0 <= box["y"] < 700 - 44


def test_the_page_shows_the_run_and_markup_stays_text(server, tiny_model, show, tmp_path):
    loud = f'"""{MARKUP}"""\n' + program(f'["open red", {MARKUP!r}]')
    server.script(reply(FIRST, LAST, loud), reply(HINTED, STUBBORN, BROKEN))
    config = Config(episodes=12, evolution={"repairs": 0}, selector={"anchored": False})
    agent = CoPiCAgent(MarkedUp(), planner="openai:m", selector=tiny_model, config=config)
    agent.learn(tmp_path / "a földer")
    run, page = Run(tmp_path / "a földer"), show(tmp_path / "a földer")
    assert page.locator("img").count() == 0
    assert KEY not in page.content()
    for place in ("header", ".list", "#programs"):
        assert MARKUP in page.text_content(place)
    assert "240 planner tokens in 2 calls" in page.inner_text("header")
    assert page.locator("#rounds figure").count() == 3
    assert page.locator("#selector figure .note").count() == 7

    better = page.locator(".program", has_text="round1-1").first
    assert 'task["hint"]' in better.locator(".added").text_content()
    assert 'state["shut"][0]' in better.locator(".removed").text_content()
    assert re.search(
        r"turned down.*KeyError", page.locator(".program", has_text="round1-3").inner_text(), re.S
    )

    played = [e for n in range(1, 5) for e in read_episodes(run.batch_file(n))]
    failures = sum(not episode.success for episode in played)
    page.fill("#filter", "round")
    tags = page.locator(".list > :visible .tag").evaluate_all(
        "tags => tags.map(tag => tag.className)"
    )
    assert tags == ["tag bad"] * failures + ["tag good"] * (24 - failures)

    shown = json.loads(page.text_content(f"#episode-{re.search('episode=([0-9]+)', page.url)[1]}"))[
        "episode"
    ]
    [episode] = [e for e in played if e.seed == shown["seed"]]
    for number, decision in enumerate(episode.decisions[:3], 1):
        assert page.inner_text("#counter") == f"decision {number} of {len(episode.decisions)}"
        chosen = decision.candidates[decision.choice]
        assert page.inner_text(".chosen code") == "; ".join(chosen.plan)
        assert chosen.logit is None or f"logit {chosen.logit:.2f}" in page.inner_text(".chosen")
        shut, steps = page.locator("#state td").all_inner_texts()
        assert (re.findall(r'"(\w+)"', shut), int(steps)) == tuple(decision.state.values())
        page.click("#next")
    assert page.locator("img").count() == 0


def test_an_episode_that_broke_shows_its_error(server, show, tmp_path):
    risky = program('["wait", "raise" if task["hint"] == "red" else "open " + task["hint"]]')
    server.script(reply(risky))
    config = Config(evolution={"programs": 1, "rounds": 0}, episodes=1, validation_tasks=4)
    CoPiCAgent(Boxes(), planner="openai:m", config=config).learn(tmp_path / "run")
    page = show(tmp_path / "run")
    assert page.inner_text(".chosen code") == "wait; raise"
    assert re.search("Time passes.*the lid came off", page.inner_text("#steps"), re.S)
    assert "1 step\n" in page.inner_text(".list") + "\n"


@pytest.mark.parametrize("format", [1, 2, 3, 4, 5])
def test_a_saved_run_of_each_format_is_shown(show, tmp_path, format):
    page = show(saved_run(format, tmp_path))
    assert page.inner_text("#counter").startswith("decision 1 of")
    assert re.search(r"reward [\d.-]+, won \d+ of", page.inner_text("#headline"))
    assert "with it won" not in page.content()
    if format == 5:  # 14 tasks took 23 guesses, each after 3 waits, at 0.2 a step
        sources = f"evolution +{(23 - 14) * 0.2 / 14:.4f}, tuning +{23 * 3 * 0.2 / 14:.4f}."
        assert sources in page.inner_text("#headline")


def test_a_pgpo_run_shows_what_the_model_wrote_as_text(show, tmp_path):
    folder = saved_run(3, tmp_path)
    for path in [folder / "plans/coin.txt", *folder.glob("*/validation.jsonl")]:
        path.write_text(path.read_text().replace("entities:", MARKUP))
    page = show(folder)
    assert page.locator("img").count() == 0
    assert page.inner_text("#candidates").startswith(MARKUP)
    assert MARKUP in page.inner_text("#plans")
    assert "plan-following pairs, on 2 tasks" in page.inner_text("#iterations")
    assert [page.locator(f"#{name} figure").count() for name in ("iterations", "loss")] == [4, 2]


def test_a_long_run_shows_a_sample_that_still_holds_wins(server, tmp_path, monkeypatch):
    monkeypatch.setattr(episodes, "MAX_EPISODES", 10)
    server.script(reply(STUBBORN))
    config = Config(episodes=30, evolution={"programs": 1})
    CoPiCAgent(Boxes(), planner="openai:m", config=config).learn(tmp_path / "run")
    page = write_report(tmp_path / "run").read_text()
    assert re.findall(r'"failed":(\w+)', page)[6:] == ["true"] * 2 + ["false"] * 2
    assert "of 42 episodes" in page


def test_a_report_replaces_only_a_report(tmp_path):
    run = saved_run(1, tmp_path)
    assert write_report(run) == write_report(run) == run / "report.html"
    before = (run / "run.json").read_bytes()
    with pytest.raises(CoPiCError, match="is not a report"):
        write_report(run, run / "run.json")
    assert (run / "run.json").read_bytes() == before
    (run / "plot.png").write_bytes(b"\x89PNG\r\n\x1a\n\xff")
    with pytest.raises(CoPiCError, match="is not a report"):
        write_report(run, run / "plot.png")


@given(st.lists(st.floats(-1e6, 1e6).map(lambda value: round(value, 7)), min_size=1, max_size=40))
def test_every_point_of_a_chart_lies_inside_it(values):
    chart = Chart("", "", "", {"line": list(enumerate(values))})
    assert 2 <= len(chart.levels) <= 7
    assert all(46 <= chart.x(x) <= 310 and 10 <= chart.y(y) <= 140 for x, y in enumerate(values))
