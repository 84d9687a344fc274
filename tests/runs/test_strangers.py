"""Somebody else's run folder reaches none of this user's files, money or machine."""

import shutil

import pytest
from boxes import FIRST, HINTED, LAST, Boxes, reply, write_programs
from chat_server import refusal
from folders import edit

from copic import Config, CoPiCAgent, CoPiCError, write_report
from copic.runs.run import Run


@pytest.fixture
def theirs(server, tmp_path):
    """A copy of a run that stopped before its first round of evolution."""
    server.script(reply(FIRST, LAST, FIRST), refusal(401, "no"))
    config = Config(planner={"token_budget": 10**9})
    with pytest.raises(CoPiCError, match="401"):
        CoPiCAgent(Boxes(), planner="openai:dear", config=config).learn(tmp_path / "original")
    server.script(reply(HINTED, LAST, FIRST))
    server.requests.clear()
    return shutil.copytree(tmp_path / "original", tmp_path / "theirs")


def set_settings(folder, **settings):
    edit(folder / "run.json", config=Run(folder).manifest.config.model_dump(mode="json") | settings)


@pytest.mark.parametrize("linked", ["programs/coin/round0-1.py", "selector", "replies/coin"])
def test_links_are_refused(theirs, tmp_path, linked):
    mine = write_programs(tmp_path / "mine" / "batch-9", secret="# a secret")
    link = theirs / linked
    shutil.rmtree(link) if link.is_dir() else link.unlink(missing_ok=True)
    link.symlink_to(mine / "secret.py" if link.suffix else mine.parent)
    for use in (
        lambda: write_report(theirs),
        lambda: CoPiCAgent(Boxes(), planner="manual").learn(theirs, resume=True),
        lambda: CoPiCAgent(Boxes(), planner=f"replay:{theirs}").learn(tmp_path / "new"),
    ):
        with pytest.raises(CoPiCError, match=f"{linked} is a link"):
            use()
    assert (mine / "secret.py").exists()


def test_their_planner_and_budget_are_not_taken_over(theirs, server, tmp_path):
    with pytest.raises(CoPiCError, match="names --planner openai:dear"):
        CoPiCAgent(Boxes()).learn(theirs, resume=True)
    assert server.requests == []
    CoPiCAgent(Boxes(), planner="openai:cheap").learn(theirs, resume=True)
    assert Run(theirs).manifest.config.planner.token_budget == 300_000
    CoPiCAgent(Boxes()).learn(tmp_path / "original", resume=True)
    assert [request["model"] for request in server.requests] == ["cheap", "dear"]


def test_a_local_folder_that_they_name_is_not_read(theirs, tmp_path):
    set_settings(theirs, programs=str(write_programs(tmp_path / "mine", secret=FIRST)))
    edit(theirs / "progress.json", categories={})
    with pytest.raises(CoPiCError, match="names --programs"):
        CoPiCAgent(Boxes(), planner="manual").learn(theirs, resume=True)


def test_their_limits_hold_only_within_reason_or_if_you_set_them(theirs):
    set_settings(theirs, sandbox={"fuel": 10**18, "memory_mb": 256}, episode_timeout=1e9)
    config = CoPiCAgent.load(theirs, Boxes()).player.config
    assert (config.sandbox.fuel, config.sandbox.memory_mb) == (10**9, 256)
    assert config.episode_timeout == 600
    agreed = Config(sandbox={"fuel": 10**18})
    assert CoPiCAgent.load(theirs, Boxes(), config=agreed).player.config.sandbox.fuel == 10**18
