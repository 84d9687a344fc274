import pytest
from hypothesis import given, strategies as st

from copic.llm.calls import Reply, Usage
from copic.llm.edits import edited, read_revisions

PARENT = (
    "LIMIT = 3\n\n\ndef plan(task, state):\n    if state:\n        return ['a']\n    return []\n"
)


def edit(search, replacement):
    return f"<<<<<<< SEARCH\n{search}=======\n{replacement}>>>>>>> REPLACE\n"


def read(text, parent=PARENT):
    return read_revisions(Reply(text=text, usage=Usage.estimate("", text), parent=parent))


RAISED = edit("LIMIT = 3\n", "LIMIT = 4\n")


@pytest.mark.parametrize(
    "text",
    [
        RAISED,
        f"Here:\n```python\n{RAISED}```\nThat is all.",
        RAISED.replace("\n", "\r\n"),
        RAISED.replace("3\n", "3  \n").lower().replace("limit", "LIMIT"),
        f"<think>\n{RAISED.replace('4', '5')}</think>\n{RAISED}",
        edit("= 3\n", "= 4\n"),
        f"```python\n{PARENT.replace('3', '4')}```",
    ],
)
def test_an_edit_is_read_as_models_write_it(text):
    assert [each.source for each in read(text)] == [PARENT.replace("3", "4")]


def test_wrong_indentation_is_put_right():
    text = edit("if state:\n    return ['a']\n", "if task:\n    return ['b']\n")
    assert edited(PARENT, text) == PARENT.replace("if state", "if task").replace("'a'", "'b'")


def test_each_revision_starts_from_the_parent_and_keeps_its_idea():
    text = (
        f"## Revision: raise it\n{RAISED}\n**Revision 2: add one**\n{edit('', 'X = 1' + chr(10))}"
    )
    assert [(each.idea, each.source) for each in read(text)] == [
        ("raise it", PARENT.replace("3", "4")),
        ("add one", f"{PARENT}\n\nX = 1\n"),
    ]


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        (
            edit("LIMIT = 30\n", ""),
            "edit 2 searches for are not in the program. It has no `LIMIT = 30`",
        ),
        (edit("return\n", ""), "not in the program"),
        (edit("    return []\n    if state:\n", ""), "not in that order"),
        (RAISED.replace(">>>>>>> REPLACE", ""), "edit 2 needs one line"),
    ],
)
def test_an_edit_that_does_not_apply_spoils_none_of_the_program(bad, problem):
    [written] = read(edit("def plan(task, state):\n", "def plan(task, state, memory):\n") + bad)
    assert written.source == PARENT
    assert problem in written.problem


def test_lines_that_stand_twice_are_not_guessed_at():
    [written] = read(edit("x = 1\n", "x = 2\n"), "x = 1\ny = 2\nx = 1\n")
    assert "stand in 2 places" in written.problem


@given(st.data(), st.lists(st.text("ab ", max_size=4), max_size=3))
def test_an_edit_changes_its_lines_and_no_others(data, new):
    lines = [f"{'    ' * (n % 3)}line_{n} = 0" for n in range(12)]
    start = data.draw(st.integers(0, 11))
    end = data.draw(st.integers(start + 1, 12))

    def text(part):
        return "".join(f"{line}\n" for line in part)

    result = edited(text(lines), edit(text(lines[start:end]), text(new)))
    assert result == text([*lines[:start], *new, *lines[end:]])


@pytest.mark.parametrize("mark", "#*<=> \n")
def test_a_model_that_is_stuck_on_one_character_is_read_at_once(mark):
    assert [each.source for each in read(f"{mark * 50_000}\n{RAISED}")] == [
        PARENT.replace("3", "4")
    ]
