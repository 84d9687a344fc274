import re

import pytest
from boxes import FIRST, LAST, Boxes, TwoBoxes, write_programs
from folders import ROOT

from copic import Config, CoPiCAgent, CoPiCError
from copic.core.errors import require_extra
from copic.core.programs import read_pools
from copic.core.tasks import evaluation_tasks, training_tasks


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epizodes = 3", "unknown key 'epizodes'"),
        ("[ppo]\nrate = 1", "unknown key 'ppo.rate'"),
        ("episodes = 0", "'episodes': Input should be greater than 0"),
        ("[ppo]\nactor_rate = nan", "'ppo.actor_rate'"),
        ("planner = 'manual'", "'planner'"),
        ("seed = ", "Invalid value"),
    ],
)
def test_a_bad_file_is_an_error_that_names_the_key(tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(CoPiCError, match=message):
        Config.load(tmp_path / "c.toml")


def test_arguments_beat_the_file_which_beats_the_preset_and_the_domain(tmp_path):
    write_programs(tmp_path / "mine", first=FIRST)
    text = 'preset = "paper"\nprograms = "mine"\nseed = 1\nepisodes = 9\n[evolution]\ngate = true\n'
    (tmp_path / "c.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    config = CoPiCAgent(Boxes(), config=tmp_path / "c.toml", seed=2).player.config
    assert (config.seed, config.episodes, config.validation_tasks) == (2, 9, 12)
    assert (config.evolution.gate, config.selector.guarantee) == (True, False)
    assert (config.evolution.rounds, config.programs) == (1, tmp_path / "mine")


def test_the_docs_list_every_setting():
    page = (ROOT / "docs" / "configuration.md").read_text()
    assert set(re.findall(r"^\| `([\w.]+)` \|", page, re.MULTILINE)) == set(Config().flat())


def test_programs_are_read_as_users_save_them(tmp_path):
    write_programs(tmp_path, shared=FIRST, __init__="")
    (tmp_path / "Gem").mkdir()
    (tmp_path / "Gem" / "Own.PY").write_text(LAST, encoding="utf-8-sig", newline="\r\n")
    pools = read_pools(tmp_path, ["coin", "gem"])
    assert {c: [p.source for p in pool] for c, pool in pools.items()} == {
        "coin": [FIRST],
        "gem": [LAST],
    }
    (tmp_path / "wide.py").write_text(FIRST, encoding="utf-16")
    with pytest.raises(CoPiCError, match=r"wide\.py is not UTF-8"):
        read_pools(tmp_path, ["coin"])


def test_validation_tasks_are_set_aside_and_the_same_for_every_seed():
    one, two = (training_tasks(Boxes(), Config(seed=seed))["coin"] for seed in (1, 2))
    assert one.validation == two.validation
    assert one.training != two.training
    assert sorted(t.id for t in (*one.training, *one.validation)) == sorted(
        task.id for task in Boxes().tasks("train")
    )


def test_a_missing_extra_says_how_to_install_it():
    require_extra("nethack", "nle")
    with pytest.raises(CoPiCError, match=r'no_such_engine is not .*pip install "copic\[chess\]"'):
        require_extra("chess", "no_such_engine")


def test_a_limit_is_spread_over_the_categories():
    tasks = evaluation_tasks(TwoBoxes(), Config(), "test", 0, limit=5)
    assert [task.category for task in tasks] == ["coin", "gem", "coin", "gem", "coin"]


def test_a_later_preset_undoes_an_earlier_one():
    config = Config(preset="paper", seed=3).overridden({"preset": "default"})
    assert (Config.layered(config.given()).evolution.gate, config.seed) == (True, 3)


def test_a_run_is_played_with_the_planner_limits_of_its_domain():
    class Wordy(Boxes):
        settings = Boxes.settings | {"planner": {"token_budget": 7}}

    agent = CoPiCAgent.load(ROOT / "tests/runs/format-1", Wordy())
    assert agent.player.config.planner.token_budget == 7
