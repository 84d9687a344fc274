"""Against servers that behave as real ones do, no token is wasted or left uncounted."""

import os
import signal
import time
from pathlib import Path

import pytest
from boxes import BROKEN, FIRST, HINTED, LAST, Boxes, BoxesEnv, TwoBoxes, reply
from chat_server import DRIP, completion, refusal
from commands import copic, start_training
from folders import Killed

from copic import Config, CoPiCAgent, CoPiCError, load_domain
from copic.runs.run import Run


@pytest.fixture
def learn(server, tmp_path):
    def learn(domain=None, rounds=0, programs=1, **planner):
        config = Config(planner=planner, evolution={"rounds": rounds, "programs": programs})
        agent = CoPiCAgent(domain or Boxes(), planner="openai:m", config=config)
        agent.learn(tmp_path / "run", resume=True)
        return Run(tmp_path / "run")

    return learn


def counted(tmp_path):
    return Run(tmp_path / "run").ledger.tokens()


def billed(response, **usage):
    status, body = response
    return status, body | {"usage": body["usage"] | usage}


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (completion("", finish="length"), "planner.max_reply_tokens"),
        (completion(f"<think>Perhaps\n{reply(LAST)}", finish="length"), "planner.max_reply_tokens"),
        (completion(f"```python\n{FIRST}", finish="length"), "planner.max_reply_tokens"),
        (completion(f"Try\n{reply(LAST)}No, as", finish="length"), "planner.max_reply_tokens"),
        (completion(None), "reply is empty"),
        (completion("", finish="content_filter"), "withheld the reply"),
    ],
)
def test_a_reply_with_no_answer_stops_at_once_and_is_asked_again_on_resuming(
    learn, server, tmp_path, response, cause
):
    server.script(response, reply(FIRST))
    with pytest.raises(CoPiCError, match=cause):
        learn(programs=1)
    assert len(server.requests) == 1
    assert learn(max_reply_tokens=50_000).progress.finished
    assert (counted(tmp_path), server.requests[1]["max_tokens"]) == (240, 50_000)


@pytest.mark.parametrize("name", ["alfworld", "nethack", "sc2", "textcraft"])
def test_the_default_limit_leaves_room_to_reason_before_any_recorded_reply(name):
    domain = load_domain(name)
    longest = max(len(path.read_bytes()) for path in domain.bundle.rglob("*.reply.md")) / 3.5
    assert Config.layered(domain.settings).planner.max_reply_tokens > longest + 20_000


def test_the_servers_own_options_are_passed_on(learn, server):
    server.script(reply(FIRST))
    learn(options={"reasoning_effort": "low", "thinking": {"budget_tokens": 9}})
    assert server.requests[0]["reasoning_effort"] == "low"
    assert server.requests[0]["thinking"] == {"budget_tokens": 9}
    with pytest.raises(CoPiCError, match="CoPiC sets 'max_tokens' itself"):
        Config.layered({"planner": {"options": {"max_tokens": 9}}})


@pytest.mark.parametrize(
    "complaint",
    [
        "max_tokens is too large: {}. This model supports at most 8192 completion tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "This model's maximum context length is 10000 tokens. However, you requested more.",
    ],
)
def test_a_limit_too_high_for_the_server_is_lowered_and_not_dropped(learn, server, complaint):
    def respond(request):
        limit = request["max_tokens"]
        return refusal(400, complaint.format(limit)) if limit > 8192 else completion(reply(FIRST))

    server.respond = respond
    assert learn().ledger.tokens() == 120
    assert server.requests[-1]["max_tokens"] == 8192


def test_a_limit_too_high_for_the_rate_limit_is_lowered(learn, server):
    server.script(refusal(429, "Request too large: Limit 30000, Requested 33368."), reply(FIRST))
    learn()
    assert [request["max_tokens"] for request in server.requests] == [32_768, 16_384]


def test_a_reply_cut_within_its_last_program_keeps_the_others(learn, server):
    server.script(completion(f"{reply(FIRST)}```python\ndef pl", finish="length"), reply(LAST))
    assert [program.source for program in learn(programs=2).pool("coin")] == [FIRST, LAST]


@pytest.mark.parametrize("counts", [{"completion_tokens": -1}, {"prompt_tokens": 99.5}])
def test_odd_counts_and_parts_do_not_lose_the_reply(learn, server, counts):
    server.script(billed(completion([{"type": None, "text": reply(FIRST)}]), **counts))
    assert learn().ledger.tokens() == 120


def test_a_copied_run_that_ran_out_goes_on_with_this_users_budget(learn, server, tmp_path):
    server.script(*(billed(completion(reply(s)), completion_tokens=9_900) for s in (FIRST, HINTED)))
    learn(rounds=1, token_budget=12_000)
    (tmp_path / "run").rename(tmp_path / "moved")
    agent = CoPiCAgent(Boxes(), planner="openai:m").learn(tmp_path / "moved", resume=True)
    assert agent.evaluate().mean_steps == 1


def test_a_training_with_no_program_fails_and_goes_on_with_a_better_model(server, tmp_path):
    server.script(reply(BROKEN))
    command = ["train", "boxes:Boxes", "--out", tmp_path / "run", "--resume", "--planner"]
    failed = copic(*command, "openai:weak")
    assert (failed.exit_code, "no program that runs" in failed.stderr) == (1, True)
    server.script(reply(FIRST, LAST, FIRST), reply(HINTED, LAST, FIRST))
    assert copic(*command, "openai:strong").exit_code == 0
    assert CoPiCAgent.load(tmp_path / "run", Boxes()).evaluate().mean_steps == 1
    assert counted(tmp_path) == 120 * len(server.requests)


@pytest.mark.parametrize("replies", [[FIRST, HINTED], [FIRST, BROKEN, HINTED]], ids=["", "repair"])
def test_evolution_goes_on_with_a_larger_budget(learn, server, tmp_path, replies):
    server.script(*(billed(completion(reply(s)), completion_tokens=9_900) for s in replies))
    budget = 10_000 * (len(replies) - 1) + 2_000
    assert learn(rounds=1, token_budget=budget).progress.finished
    learn(rounds=1, token_budget=budget)
    assert len(server.requests) == len(replies) - 1
    run = learn(rounds=1, token_budget=99_000)
    assert [program.source for program in run.pool("coin")] == [HINTED]
    assert (len(server.requests), run.progress.finished) == (len(replies), True)


def test_the_repair_of_a_first_draft_goes_on_with_a_larger_budget(learn, server):
    server.script(billed(completion(reply(BROKEN)), completion_tokens=9_900), reply(HINTED))
    with pytest.raises(CoPiCError, match="token_budget"):
        learn(token_budget=10_500)
    assert [program.source for program in learn(token_budget=99_000).pool("coin")] == [HINTED]
    assert len(server.requests) == 2


def test_resuming_a_finished_run_needs_no_key_and_no_model(
    server, tiny_model, tmp_path, monkeypatch
):
    server.script(reply(FIRST, LAST, HINTED))
    (tmp_path / "model").mkdir()
    for path in Path(tiny_model).iterdir():
        (tmp_path / "model" / path.name).symlink_to(path)
    agent = CoPiCAgent(Boxes(), planner="openai:m", selector=str(tmp_path / "model"))
    agent.learn(tmp_path / "run")
    (tmp_path / "model").rename(tmp_path / "gone")
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert CoPiCAgent(Boxes()).learn(tmp_path / "run", resume=True).evaluate().mean_steps == 1


@pytest.mark.parametrize(
    ("fault", "tokens"),
    [(completion(reply(LAST), finish="error"), 240), ((200, {"error": {"code": 502}}), 120)],
)
def test_a_failure_inside_a_200_is_retried_aloud(learn, server, caplog, fault, tokens):
    server.script(fault, reply(FIRST))
    run = learn()
    assert (run.pool("coin")[0].source, run.ledger.tokens()) == (FIRST, tokens)
    assert "Retry 1 of 4" in caplog.text


def test_an_empty_account_is_not_retried(learn, server, tmp_path):
    server.script((429, {"error": {"code": "insufficient_quota", "message": "Pay up."}}))
    with pytest.raises(CoPiCError, match="quota is used up"):
        learn()
    assert (len(server.requests), counted(tmp_path)) == (1, 0)


def test_reasoning_that_only_the_total_shows_is_counted(learn, server):
    server.script(billed(completion(reply(FIRST)), total_tokens=7_120))
    assert learn().ledger.tokens() == 7_120


def test_the_timeout_is_a_deadline_and_the_request_is_counted_once(learn, server, tmp_path):
    server.script(DRIP)
    with pytest.raises(CoPiCError, match=r"within the 0\.5 s of planner\.timeout"):
        learn(timeout=0.5, max_reply_tokens=5_000)
    assert len(server.requests) == 1
    assert 5_000 < counted(tmp_path) < 6_000


def test_a_kill_while_a_reply_is_saved_loses_no_usage(learn, server, monkeypatch):
    rename = Path.replace

    def kill_once(draft, path):
        if path.name == "programs.reply.md" and len(server.requests) == 1:
            raise Killed
        rename(draft, path)

    server.script(reply(FIRST))
    monkeypatch.setattr(Path, "replace", kill_once)
    with pytest.raises(Killed):
        learn()
    assert learn().ledger.tokens() == 240


@pytest.mark.parametrize("baseline", ["react", "reflexion"])
def test_an_evaluation_keeps_what_it_paid_for_and_stays_within_its_budget(server, baseline):
    server.script("Action: open red")
    limits = {"token_budget": 1_000, "max_reply_tokens": 100}
    config = Config(baseline=baseline, planner=limits, workers=3)
    result = CoPiCAgent(TwoBoxes(), planner="openai:m", config=config).evaluate(max_steps=1)
    assert result.llm_tokens == 120 * len(server.requests) == 120 * result.episodes <= 1_000
    assert f"cut short, with {result.episodes} of 24 tasks" in result.caveats[0]


def test_content_in_parts_is_read_without_its_reasoning(learn, server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": reply(LAST)}]}
    server.script(completion([thinking, {"type": "text", "text": reply(FIRST)}]))
    assert learn().pool("coin")[0].source == FIRST


@pytest.mark.parametrize(("read", "cut"), [(4_096, True), (2_050, True), (5_400, False)])
def test_a_prompt_that_the_server_has_cut_stops_training(learn, server, read, cut):
    wordy = type("Wordy", (Boxes,), {"description": "A box is a thing. " * 900})
    server.script(billed(completion(reply(FIRST)), prompt_tokens=read))
    if cut:
        with pytest.raises(CoPiCError, match=f"read only {read:,} tokens .*Ollama"):
            learn(wordy())
    else:
        assert learn(wordy()).progress.finished


def test_after_ctrl_c_no_request_is_sent(server, tmp_path):
    def interrupted_meanwhile(request):
        os.kill(process.pid, signal.SIGINT) if len(server.requests) == 1 else None
        time.sleep(0.3)
        return refusal(503, "busy")

    server.respond = interrupted_meanwhile
    process = start_training(tmp_path, "--category", "coin")
    assert (process.wait(), len(server.requests)) == (130, 1)


def with_state(size):
    class Wide(BoxesEnv):
        def observe(self, text):
            observation = super().observe(text)
            observation["state"] |= {"grid": [[n] * 200 for n in range(size // 1_000)], "last": 1}
            return observation

    return type("Own", (Boxes,), {"build_env": lambda self: Wide()})()


def test_large_states_and_programs_are_shortened_in_prompts(learn, server):
    server.script(reply(FIRST + "# and more\n" * 8_000), reply(FIRST))
    learn(with_state(300_000))
    assert [len(prompt) < 12_000 for prompt in server.prompts] == [True, True]
    assert all('more items"], "last": 1}' in prompt for prompt in server.prompts)


def test_a_state_past_the_limit_is_refused_before_any_call(learn, server):
    with pytest.raises(CoPiCError, match=r"take 3,\d{3},\d{3} bytes .*sandbox\.max_state_bytes"):
        learn(with_state(3_000_000))
    assert server.requests == []
