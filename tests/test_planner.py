import socket

import pytest
from boxes import Boxes
from chat_server import completion, refusal
from conftest import KEY

from copic import AwaitingReplies, Config, CoPiCError
from copic.config import PlannerConfig
from copic.planner import BudgetSpent, Call, NoReply
from copic.planner.chat import ChatPlanner
from copic.planner.choice import ManualPlanner, ReplayPlanner, choose_planner
from copic.planner.ledger import Ledger

CALL = Call("coin", 0)


def chat(**settings):
    return ChatPlanner("model", PlannerConfig(**settings))


def test_tokens_are_the_servers_or_else_estimated(server):
    server.script("hello", completion("x" * 70, usage=False))
    counted, estimated = chat().complete("hi").usage, chat().complete("y" * 35).usage
    assert (counted.tokens, counted.estimated) == (120, False)
    assert (estimated.prompt_tokens, estimated.reply_tokens, estimated.estimated) == (10, 20, True)


@pytest.mark.parametrize(
    ("refused", "sent"),
    [
        ({"n"}, {"max_tokens", "temperature"}),
        ({"max_tokens"}, {"max_completion_tokens", "temperature"}),
        ({"temperature"}, {"max_tokens"}),
        ({"max_tokens", "max_completion_tokens", "temperature"}, set()),
    ],
)
def test_options_that_a_server_refuses_are_given_up_for_good(server, refused, sent):
    def respond(request):
        bad = sorted(refused & set(request))
        return refusal(400, f"Unsupported parameter: '{bad[0]}'") if bad else completion("ok")

    server.respond = respond
    planner = chat(temperature=0.7)
    assert planner.complete("hi").text == "ok"
    server.requests.clear()
    planner.complete("again")
    assert [set(request) - {"model", "messages"} for request in server.requests] == [sent]


def test_empty_content_and_a_cut_are_reported(server):
    server.script(completion(None, finish="length"))
    reply = chat().complete("hi")
    assert (reply.text, reply.usage.cut_off) == ("", True)


@pytest.mark.parametrize("status", [429, 500])
def test_passing_failures_are_retried(server, status):
    server.script(refusal(status, "busy"), refusal(status, "busy"), "ok")
    assert chat().complete("hi").text == "ok"


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (refusal(401, f"Incorrect key: {KEY}"), "401. Check OPENAI_API_KEY"),
        (refusal(404, "no such model"), "404. Check the model's name"),
        (refusal(429, "quota"), "429. The rate limit"),
        (refusal(500, "on fire"), "500.*on fire"),
        (refusal(400, "too long"), "400.*too long"),
        (completion([{"type": "text"}]), "no text"),
        ((200, {"choices": []}), "no completion"),
        ((200, "<html>Welcome</html>"), "no completion"),
    ],
)
def test_lasting_failures_name_their_cause_and_never_the_key(server, response, message):
    server.script(response)
    with pytest.raises(CoPiCError, match=message) as error:
        chat().complete("hi")
    assert KEY not in str(error.value)
    assert error.value.__context__ is None


def test_a_server_that_is_down_is_a_clear_error(monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
        with pytest.raises(CoPiCError, match="cannot be reached"):
            chat(retries=0).complete("hi")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("openai:gpt", "Set OPENAI_API_KEY"),
        ("openai:", "Unknown planner"),
        ("gpt-4", "Unknown planner"),
        ("replay:nowhere", "no recorded replies"),
        (None, "boxes has no recorded replies"),
    ],
)
def test_a_planner_that_cannot_work_is_refused_at_once(name, message):
    with pytest.raises(CoPiCError, match=message):
        choose_planner(Boxes(), Config(planner={"name": name}))


def test_a_reply_is_paid_for_once_and_counted_by_call(server, tmp_path):
    server.script("one", "two")
    calls = [CALL, CALL, Call("coin", 1)]
    texts = [Ledger(tmp_path).ask(chat(), PlannerConfig(), call, "hi").text for call in calls]
    assert texts == ["one", "one", "two"]
    tokens = {call: usage.tokens for call, usage in Ledger(tmp_path).usages().items()}
    assert tokens == {CALL: 120, Call("coin", 1): 120}


def test_the_budget_is_checked_before_the_call(server, tmp_path):
    server.script("ok")
    config, ledger = PlannerConfig(token_budget=200, max_reply_tokens=100), Ledger(tmp_path)
    ledger.ask(chat(), config, CALL, "hi")
    with pytest.raises(BudgetSpent, match="120 of the"):
        ledger.ask(chat(), config, Call("coin", 1), "hi")
    assert len(server.requests) == 1


def test_a_manual_reply_is_awaited_then_counted_then_replayable(tmp_path):
    def ask():
        return Ledger(tmp_path).ask(ManualPlanner(), PlannerConfig(), CALL, "the prompt")

    with pytest.raises(AwaitingReplies) as pause:
        ask()
    [(prompt, reply)] = pause.value.files.items()
    assert prompt.read_text() == "the prompt\n"
    reply.touch()
    with pytest.raises(AwaitingReplies):
        ask()
    reply.write_bytes(b"\xef\xbb\xbfone\r\ntwo")
    assert ask().text == "one\ntwo"
    assert Ledger(tmp_path).tokens() == 5

    replay = ReplayPlanner(tmp_path)
    assert not replay.answer(CALL, "the prompt").usage.prompt_differs
    assert replay.answer(CALL, "another prompt").usage.prompt_differs
    with pytest.raises(NoReply):
        replay.answer(Call("coin", 1), "the prompt")
