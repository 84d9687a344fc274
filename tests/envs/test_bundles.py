import pytest

from copic import load_domain
from copic.core.programs import read_pools
from copic.llm.calls import Call
from copic.llm.ledger import Ledger
from copic.llm.replies import code_blocks, extract_programs
from copic.pgpo.plans import Plan


@pytest.mark.parametrize(
    ("name", "rounds"),
    [("alfworld", 1), ("nethack", 3), ("sc2", 3), ("textcraft", 1), ("custom_domain:Taxi", 1)],
)
def test_each_bundled_program_is_a_recorded_one_unchanged(name, rounds):
    domain = load_domain(name)
    ledger = Ledger(domain.bundle / "replies")
    best = read_pools(domain.bundle / "programs", domain.categories)
    assert [len(pool) for pool in best.values()] == [1] * len(domain.categories)
    for path in domain.bundle.glob("programs/*/*.py"):
        category, source = path.parent.name, path.read_text()
        calls = [call for call in ledger.usages() if call.category == category]
        assert any(source in extract_programs(ledger.reply(call).text) for call in calls)
        assert {call.round for call in calls} >= set(range(rounds + 1))


@pytest.mark.parametrize("name", ["alfworld", "textcraft"])
@pytest.mark.parametrize("kind", ["pcode", "prose"])
def test_each_category_has_a_recorded_plan(name, kind):
    domain = load_domain(name)
    ledger = Ledger(domain.bundle / "replies")
    for category in domain.categories:
        [text] = code_blocks(ledger.reply(Call(category, 0, kind)).text)
        assert f"{Plan.parse(text, prose=kind == 'prose')}\n" == text
