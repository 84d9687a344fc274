import pytest

from copic import load_domain
from copic.planner.ledger import Ledger
from copic.planner.replies import extract_programs
from copic.programs import read_pools


@pytest.mark.parametrize(("name", "rounds"), [("alfworld", 1), ("nethack", 3)])
def test_each_bundled_program_is_a_recorded_one_unchanged(name, rounds):
    domain = load_domain(name)
    ledger = Ledger(domain.bundle / "replies")
    for category, [program] in read_pools(domain.bundle / "programs", domain.categories).items():
        calls = [call for call in ledger.usages() if call.category == category]
        assert any(program.source in extract_programs(ledger.reply(call).text) for call in calls)
        assert {call.round for call in calls} >= set(range(rounds + 1))
