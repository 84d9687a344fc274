import pytest
from boxes import FIRST, LAST, reply
from hypothesis import given
from hypothesis import strategies as st

from copic.planner.replies import extract_programs

DOCSTRING = 'def plan(task, state):\n    """\n    ```\n    x\n    ```\n    """\n    return []\n'


@pytest.mark.parametrize(
    ("text", "programs"),
    [
        (reply(FIRST, LAST) + "I hope this helps!", [FIRST, LAST]),
        (reply(FIRST).replace("\n", "\r\n"), [FIRST]),
        (reply(FIRST).replace("python", "Python"), [FIRST]),
        (reply(FIRST).replace("python", ""), [FIRST]),
        (reply(FIRST).replace("```", "~~~"), [FIRST]),
        (reply(FIRST).rstrip(), [FIRST]),
        ("1. Like so:\n" + "".join(f"   {x}" for x in reply(FIRST).splitlines(True)), [FIRST]),
        (reply(FIRST, "plan({}, {})\n"), [FIRST]),
        (reply(DOCSTRING), [DOCSTRING]),
        (f"<think>Perhaps\n{reply(LAST)}</think>\n{reply(FIRST)}", [FIRST]),
        (f"<think>Hm.</think>```python\n{FIRST}```", [FIRST]),
        (f"Perhaps\n{reply(LAST)}</think>\n{reply(FIRST)}", [FIRST]),
        (f"<think>Perhaps\n{reply(LAST)}", []),
        (f"{reply(FIRST)}```python\n{LAST}", [FIRST]),
        (f"```python\n{LAST}{reply(FIRST)}", [FIRST]),
        (FIRST, [FIRST]),
        ("I cannot help with that.", []),
        ("", []),
    ],
)
def test_programs_are_found_in_what_models_really_write(text, programs):
    assert extract_programs(text) == programs


@given(st.data(), st.sampled_from([reply(FIRST, DOCSTRING, LAST), FIRST]))
def test_a_reply_cut_anywhere_gives_only_whole_programs(data, text):
    cut = data.draw(st.integers(0, len(text) - 1))
    found = extract_programs(text[:cut], cut_off=True)
    assert found == [FIRST, DOCSTRING, LAST][: len(found)]


@given(st.lists(st.text(st.characters(exclude_characters="`~<")), min_size=3, max_size=3))
def test_prose_around_the_code_changes_nothing(prose):
    text = f"{prose[0]}\n```python\n{FIRST}```\n{prose[1]}\n```python\n{LAST}```\n{prose[2]}"
    assert extract_programs(text) == [FIRST, LAST]
