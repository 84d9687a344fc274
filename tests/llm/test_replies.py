import pytest
from boxes import FIRST, LAST, reply
from hypothesis import given, strategies as st

from copic.llm.replies import extract_programs

DOCSTRING = 'def plan(task, state):\n    """\n    ```\n    x\n    ```\n    """\n    return []\n'
TAGGED = 'def plan(task, state):\n    """Says\n</think>\n"""\n    return ["a <think> b"]\n'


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
        (f"Perhaps\n{reply(LAST)}So be it.</think>```python\n{FIRST}```", [FIRST]),
        (f"Perhaps\n```python\n{LAST}No.</think>Here: ```python\n{FIRST}```", [FIRST]),
        (f"```python {FIRST}```", [FIRST]),
        (f"```python\n{FIRST}``````python\n{LAST}```", [FIRST, LAST]),
        (f"Each in a ```python block of its own:\n```\n{FIRST}```", [FIRST]),
        (f"```python title='a.py'\n{FIRST}```", [FIRST]),
        (f"{reply(FIRST)}I wrote no `</think>` tag.", [FIRST]),
        (reply(TAGGED), [TAGGED]),
        (TAGGED, [TAGGED]),
        (f"Here:\n```python\n{FIRST}", [FIRST]),
        (f"Here:\n```python\n{FIRST[:-5]}", []),
        (f'Here: ```python title="a.py"\n{FIRST}```', [FIRST]),
        ("".join(f"> {line}" for line in reply(FIRST).splitlines(True)), [FIRST]),
        (f"<answer>{FIRST}</answer>", [FIRST]),
        (f"I need no <think> tag.\n{reply(FIRST)}", [FIRST]),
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


THINKING = [  # as DeepSeek and Qwen, Mistral, Kimi, Gemini and gpt-oss mark it
    ("<think>", "</think>"),
    ("", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<thought>", "</thought>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
]


@st.composite
def fenced(draw, source):
    lead = draw(
        st.sampled_from(["", "Here it is:\n", "Here it is: ", "### Program 1\n\n", "**A**"])
    )
    marks = draw(st.sampled_from(["```", "````", "~~~"]))
    language = draw(st.sampled_from(["python\n", "py\n", "Python3 \n", " python\n", "\n"]))
    code = draw(st.sampled_from([source, source.rstrip()]))
    after = draw(st.sampled_from(["", " That is all."])) if code == source else ""
    return f"{lead}{marks}{language}{code}{marks}{after}\n"


@given(st.data(), st.lists(st.sampled_from([FIRST, DOCSTRING, TAGGED]), min_size=1, max_size=3))
def test_the_answer_is_read_in_any_shape_and_a_draft_never_is(data, sources):
    opening, closing = data.draw(st.sampled_from(THINKING))
    draft = data.draw(fenced(LAST))[: data.draw(st.integers(0, 120))]
    space = data.draw(st.sampled_from(["", " ", "\n\n"]))
    answer = "".join(data.draw(fenced(source)) for source in sources)
    text = f"{opening}Let's see.\n{draft}{closing}{space}{answer}"
    newline = data.draw(st.sampled_from(["\n", "\r\n"]))
    assert extract_programs(text.replace("\n", newline)) == sources
