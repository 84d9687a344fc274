import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from boxes import Boxes
from chat_server import completion, refusal
from conftest import KEY

from copic import AwaitingReplies, Config, CoPiCError
from copic.core.config import PlannerConfig
from copic.llm.calls import BudgetSpent, Call, NoReply
from copic.llm.client import LLM
from copic.llm.ledger import Ledger
from copic.llm.planners import ManualPlanner, ReplayPlanner, choose_planner
from copic.llm.server import ChatPlanner

CALL = Call("coin", 0)


def chat(ledger=None, **settings):
    config = PlannerConfig(**settings)
    return LLM(ChatPlanner("model", config), config, ledger)


def ask(llm, call=CALL, prompt="hi"):
    return llm.code(call, prompt, lambda reply: [reply.text])[0]


def test_tokens_are_the_servers_or_else_estimated(server, tmp_path):
    server.script("hello", completion("x" * 70, usage=False))
    llm = chat(Ledger(tmp_path))
    ask(llm), ask(llm, Call("coin", 1), "y" * 35)
    counted, estimated = Ledger(tmp_path).usages().values()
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
    assert planner.say("hi") == "ok"
    server.requests.clear()
    planner.say("again")
    assert [set(request) - {"model", "messages"} for request in server.requests] == [sent]


@pytest.mark.parametrize("status", [429, 500])
def test_passing_failures_are_retried(server, status):
    server.script(refusal(status, "busy"), refusal(status, "busy"), "ok")
    assert chat().say("hi") == "ok"


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (refusal(401, f"Incorrect key: {KEY}"), "401. Check OPENAI_API_KEY"),
        (refusal(404, "no such model"), "404. Check the model's name"),
        (refusal(429, "quota"), "429. The rate limit"),
        (refusal(500, "on fire"), "500.*on fire"),
        (refusal(400, "too long"), "400.*too long"),
        ((200, {"choices": []}), "no completion"),
        ((200, "<html>Welcome</html>"), "no completion"),
    ],
)
def test_lasting_failures_name_their_cause_and_never_the_key(server, response, message):
    server.script(response)
    with pytest.raises(CoPiCError, match=message) as error:
        chat().say("hi")
    assert KEY not in str(error.value)
    assert error.value.__context__ is None


def test_a_server_that_is_down_is_a_clear_error(monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
        with pytest.raises(CoPiCError, match="cannot be reached"):
            chat(retries=0).say("hi")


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
    texts = [ask(chat(Ledger(tmp_path)), call) for call in (CALL, CALL, Call("coin", 1))]
    assert texts == ["one", "one", "two"]
    tokens = {call: usage.tokens for call, usage in Ledger(tmp_path).usages().items()}
    assert tokens == {CALL: 120, Call("coin", 1): 120}


def test_the_budget_is_checked_before_the_call(server, tmp_path):
    server.script("ok")
    limits = {"token_budget": 200, "max_reply_tokens": 100}
    ask(chat(Ledger(tmp_path), **limits))
    with pytest.raises(BudgetSpent, match="120 of the"):
        ask(chat(Ledger(tmp_path), **limits), Call("coin", 1))
    assert len(server.requests) == 1


def test_a_reply_may_take_no_more_than_the_budget_has_left(server):
    server.script("ok")
    chat(token_budget=10_001).say("hi")
    assert server.requests[0]["max_tokens"] == 10_000


def test_requests_share_the_budget_and_go_out_together(server):
    together = threading.Barrier(3, timeout=10)
    server.respond = lambda request: completion(str(together.wait()))
    llm = chat(token_budget=1_000, max_reply_tokens=200)
    with ThreadPoolExecutor(6) as threads:
        assert sorted(threads.map(llm.say, ["hi"] * 6)) == list("001122")
    assert llm.budget.spent == 720


def test_a_manual_reply_is_awaited_then_counted_then_replayable(tmp_path):
    def by_hand():
        return ask(
            LLM(ManualPlanner(), PlannerConfig(), Ledger(tmp_path / "a")), CALL, "the prompt"
        )

    with pytest.raises(AwaitingReplies) as pause:
        by_hand()
    [(prompt, reply)] = pause.value.files.items()
    assert prompt.read_text() == "the prompt\n"
    reply.touch()
    with pytest.raises(AwaitingReplies):
        by_hand()
    reply.write_bytes(b"\xef\xbb\xbfone\r\ntwo")
    assert by_hand() == "one\ntwo"
    assert Ledger(tmp_path / "a").tokens() == 5

    for prompt in ("the prompt", "another prompt"):
        ledger = Ledger(tmp_path / prompt)
        replay = LLM(ReplayPlanner(tmp_path / "a"), PlannerConfig(), ledger)
        assert ask(replay, CALL, prompt) == "one\ntwo"
        assert ledger.usages()[CALL].prompt_differs == (prompt == "another prompt")
    with pytest.raises(NoReply):
        ask(replay, Call("coin", 1))
