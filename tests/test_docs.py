import re
from pathlib import Path

import pytest
from boxes import program, write_programs

from copic import CoPiCAgent

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_domain_in_the_docs_trains_and_plays(tmp_path):
    [source] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/domains.md").read_text(), re.DOTALL)
    notebook = {"__name__": "__main__"}
    exec(source, notebook)
    programs = write_programs(
        tmp_path / "programs",
        count=program('[str(state["low"])]'),
        halve=program('[str((state["low"] + state["high"]) // 2)]'),
    )
    agent = CoPiCAgent(notebook["Guess"](), programs=programs, selector="random")
    assert agent.learn(tmp_path / "run").evaluate().successes == 50
    assert agent.plan({}, {"low": 1, "high": 9}) == ["5"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
