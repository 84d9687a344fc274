"""P-code plans, and adherence to them."""

import itertools
import re

import pytest
from hypothesis import given, strategies as st

from copic.core.records import Step
from copic.pgpo.adherence import adherence, performs
from copic.pgpo.plans import Block, Plan, PlanError, PlanStep, steps_in

TEXT = """\
entities: object = "apple", target = "fridge"
for place in likely places:
  1. go_to(place)
  if place is closed:
    2. open(place)
3. item = take(object, place)
4. go_to(target)
5. move(item, target)"""

names = st.from_regex(r"[A-Za-z_][a-z_0-9]{0,5}", fullmatch=True) | st.sampled_from(["if", "for"])
words = st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1, max_size=6)
phrases = st.lists(words, min_size=1, max_size=3).map(" ".join)
entities = st.dictionaries(names, st.none() | st.text(), max_size=3)


@st.composite
def bodies(draw, step_names=names):
    ids, few = itertools.count(1), st.lists(names, max_size=3).map(tuple)

    def body(depth):
        return tuple(
            Block(draw(st.sampled_from(["if", "for"])), draw(phrases), body(depth + 1))
            if depth < 3 and draw(st.integers(0, 2)) == 0
            else PlanStep(next(ids), draw(step_names), draw(few), draw(few))
            for _ in range(draw(st.integers(1, 3)))
        )

    return body(0)


@given(entities, bodies())
def test_a_plan_survives_printing_and_parsing(entities, body):
    assert Plan.parse(str(Plan(entities, body))) == Plan(entities, body)


@given(entities, st.lists(phrases, min_size=1, max_size=3).map("\n".join))
def test_so_does_one_in_prose(entities, text):
    assert Plan.parse(str(Plan(entities, text)), prose=True) == Plan(entities, text)


@given(st.integers(0, len(TEXT)), st.integers(0, 9), st.text(max_size=4))
def test_a_damaged_plan_is_read_or_refused(place, lost, added):
    try:
        plan = Plan.parse(TEXT[:place] + added + TEXT[place + lost :])
    except PlanError:
        return
    assert Plan.parse(str(plan)) == plan


def test_the_text_form():
    plan = Plan.parse(TEXT)
    assert str(plan) == TEXT
    assert plan.body[0].body[1] == Block(
        "if", "place is closed", (PlanStep(2, "open", ("place",)),)
    )
    assert plan.body[1] == PlanStep(3, "take", ("object", "place"), ("item",))
    assert Plan.parse(TEXT.replace("  ", "\t").replace("\n", " \r\n\r\n")) == plan


def test_binding_takes_the_values_of_the_task():
    plan = Plan.parse("entities: object, count, target\n1. take(object)")
    bound = plan.bind({"object": 'a "mug"\n2. drop()', "count": 2, "target": None})
    assert bound.entities == {"object": 'a "mug"\n2. drop()', "count": "2", "target": None}
    assert len(list(steps_in(Plan.parse(str(bound)).body))) == 1


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("1. go()", "first line"),
        ("entities: a", "no steps"),
        ("entities:\n1. go()\n3. go()", r"not \[1, 3\]"),
        ("entities:\nif x:\n1. go()", "`if x:` is neither"),
        ("entities:\n1. go()\n  2. go()", r"`1. go\(\)` is neither"),
        ("entities:\nif x:\n    1. go()\n  2. go()", "not indented like"),
        ("entities:\nwhile x:\n  1. go()", "`while x:`"),
        ("entities:\n" + "".join(" " * n + "if x:\n" for n in range(2000)), "nested at most"),
    ],
    ids=range(8),
)
def test_what_is_no_plan_is_named(text, complaint):
    with pytest.raises(PlanError, match=complaint):
        Plan.parse(text)


def trail(*actions):
    return [
        Step(action=a.strip("!"), text="", reward=0, rejected="no" * ("!" in a)) for a in actions
    ]


@pytest.mark.parametrize(
    ("actions", "share"),
    [
        ("go to shelf 1, go to drawer 1, open drawer 1, take apple 1 from drawer 1", 1),
        ("take apple 1 from x, go to fridge 1, move apple 1 to fridge 1", 1),
        ("go to shelf 1, take pineapple 1 from shelf 1", 1 / 2),
        ("go to shelf 1, open shelf 1!", 1 / 2),
        ("go to shelf 1, take apple 1 from x, go to sink 1, move apple 1 to fridge 1", 2 / 4),
        ("look, take apple 1 from x, look, go to fridge 1", 2 / 4),
        ("open drawer 1", 0),
    ],
)
def test_adherence(actions, share):
    assert adherence(Plan.parse(TEXT), trail(*actions.split(", "))) == share


def test_a_name_matches_whole_words():
    assert performs("Go to shelf 1", PlanStep(1, "go_to"), {})
    assert not performs("go tomorrow", PlanStep(1, "go_to"), {})


def beginnings(body):
    """A regular expression for the whole ways through a body, and one for their starts."""
    whole, starts = "", [""]
    for part in body:
        if isinstance(part, PlanStep):
            its_whole = its_start = part.name
        else:
            inner, inner_start = beginnings(part.body)
            its_whole = f"(?:{inner}){'?' if part.keyword == 'if' else '*'}"
            its_start = (its_whole if part.keyword == "for" else "") + inner_start
        starts.append(whole + its_start)
        whole += its_whole
    return whole, f"(?:{'|'.join(starts)})"


@given(bodies(st.sampled_from("abc")), st.text("abc", min_size=1, max_size=5))
def test_adherence_equals_trying_every_subsequence(body, actions):
    way = re.compile(beginnings(body)[1])
    longest = max(
        count
        for count in range(len(actions) + 1)
        for chosen in itertools.combinations(actions, count)
        if way.fullmatch("".join(chosen))
    )
    assert adherence(Plan({}, body), trail(*actions)) == longest / len(actions)
