"""The report, in a real browser."""

import json
import re
import shutil

import pytest
from boxes import BROKEN, FIRST, HINTED, LAST, STUBBORN, Boxes, program, reply
from conftest import KEY, required
from folders import saved_run
from hypothesis import given, strategies as st
from playwright.sync_api import sync_playwright

from copic import Config, CoPiCAgent, CoPiCError, Task, write_report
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
    page.on("request", lambda request: request.url.endswith(".html") or trouble.append(request))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))

    def show(run):
        page.goto(write_report(run).as_uri())
        return page

    yield show
    page.close()
    assert trouble == []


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
    assert page.locator("#rounds figure").count() == 4
    assert page.locator("#selector figure .note").count() == 7

    better = page.locator(".program", has_text="round1-1").first
    assert 'task["hint"]' in better.locator(".added").text_content()
    assert 'state["shut"][0]' in better.locator(".removed").text_content()
    assert re.search(r"turned down.*KeyError", page.locator(".program").last.inner_text(), re.S)

    played = [e for n in range(1, 5) for e in read_episodes(run.batch_file(n))]
    failures = sum(not episode.success for episode in played)
    tags = page.locator(".list .tag").evaluate_all("tags => tags.map(tag => tag.className)")
    assert tags == ["tag bad"] * failures + ["tag good"] * (24 - failures)

    shown = json.loads(page.text_content("#episode-1"))["episode"]
    [episode] = [e for e in played if e.seed == shown["seed"]]
    for number, decision in enumerate(episode.decisions[:3], 1):
        assert page.inner_text("#counter") == f"decision {number} of {len(episode.decisions)}"
        chosen = decision.candidates[decision.choice]
        assert page.inner_text(".chosen code") == "; ".join(chosen.plan)
        assert chosen.logit is None or f"logit {chosen.logit:.2f}" in page.inner_text(".chosen")
        shut, steps = page.locator("#state td").all_inner_texts()
        assert (re.findall(r"\w+", shut), int(steps)) == tuple(decision.state.values())
        page.click("#next")
    assert page.locator("img").count() == 0


def test_an_episode_that_broke_shows_its_error(server, show, tmp_path):
    risky = program('["raise" if task["hint"] == "red" else "open " + task["hint"]]')
    server.script(reply(risky))
    config = Config(evolution={"programs": 1}, ppo={"updates": 1}, validation_tasks=4)
    CoPiCAgent(Boxes(), planner="openai:m", config=config).learn(tmp_path / "run")
    assert "the lid came off" in show(tmp_path / "run").inner_text("#steps")


@pytest.mark.parametrize("format", [1, 2, 3, 4])
def test_a_saved_run_of_each_format_is_shown(show, tmp_path, format):
    page = show(saved_run(format, tmp_path))
    assert page.inner_text("#counter").startswith("decision 1 of")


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
    assert re.findall(r'"failed":(\w+)', page) == ["true"] * 8 + ["false"] * 2
    assert "of 30 training episodes" in page


def test_a_report_replaces_only_a_report(tmp_path):
    run = saved_run(1, tmp_path)
    assert write_report(run) == write_report(run) == run / "report.html"
    before = (run / "run.json").read_bytes()
    with pytest.raises(CoPiCError, match="is not a report"):
        write_report(run, run / "run.json")
    assert (run / "run.json").read_bytes() == before


@given(st.lists(st.floats(-1e6, 1e6).map(lambda value: round(value, 7)), min_size=1, max_size=40))
def test_every_point_of_a_chart_lies_inside_it(values):
    chart = Chart("", "", "", {"line": list(enumerate(values))})
    assert 2 <= len(chart.levels) <= 7
    assert all(46 <= chart.x(x) <= 310 and 10 <= chart.y(y) <= 140 for x, y in enumerate(values))
