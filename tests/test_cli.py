import json
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from boxes import BROKEN, FIRST, HINTED, LAST, STUBBORN, program, reply, write_programs
from chat_server import completion
from commands import TESTS, copic
from conftest import SMOLLM

from copic.runs.run import Run

BOXES = "boxes:TwoBoxes"


def test_train_then_eval(server, tmp_path):
    server.script(reply(FIRST, LAST, HINTED))  # which leaves nothing to win
    trained = copic("train", BOXES, "--out", tmp_path, "--planner", "openai:m")
    assert trained.exit_code == 0
    assert "240 planner tokens in 2 calls." in trained.stdout

    result = json.loads(copic("eval", BOXES, "--run", tmp_path, "--json", "--limit", 5).stdout)
    keys = ("episodes", "successes", "mean_steps", "llm_tokens")
    assert [result[key] for key in keys] == [5, 5, 1, 0]
    assert [result["categories"]["gem"][key] for key in keys] == [2, 2, 1, 0]

    table = copic("eval", BOXES, "--run", tmp_path, "--selector", "random", "--category", "gem")
    assert "boxes, test (random)" in table.stdout
    assert "12/12" in table.stdout
    assert len(server.requests) == 2


def test_a_program_that_fails_is_named_with_its_line(tmp_path):
    programs = ["--programs", write_programs(tmp_path / "programs", typo=BROKEN)]
    for command in (["eval", BOXES], ["train", BOXES, "--out", tmp_path / "run"]):
        shown = copic(*command, *programs).stdout
        assert re.search(r"gem, in \d+ episodes: ", shown)
        assert "typo: line 2: KeyError: 'boxes'" in shown


def test_an_open_ended_category_shows_no_success_rate(tmp_path, monkeypatch):
    monkeypatch.setattr("boxes.TwoBoxes.open_ended", ("gem",))
    table = copic("eval", BOXES, "--programs", write_programs(tmp_path, only=HINTED)).stdout
    rows = {row[0]: row[1:] for row in map(str.split, table.splitlines()) if len(row) > 1}
    assert rows["gem"] == ["0.8", "0.8", "to", "0.8", "1.0"]
    assert (rows["coin"], "all" in rows) == ([*rows["gem"], "12/12", "76%", "to", "100%"], False)


def test_training_says_each_event_in_a_short_line_and_ends_with_the_headline(server, tmp_path):
    server.script(reply(STUBBORN, HINTED))
    given = write_programs(tmp_path / "given", mine=FIRST)
    options = ["--programs", given, "--planner", "openai:m", "--selector", "first"]
    done = copic("train", "boxes:Boxes", "--out", tmp_path / "run", *options)
    events = done.stderr.splitlines()[:-1]
    assert len(events) <= 6
    assert max(map(len, events)) <= 120
    assert "120 planner tokens in 1 call." in done.stdout
    assert "\nTraining paid: the agent beats the best given program.\n" in done.stdout
    assert done.stdout.endswith("It all came from evolution.\n")

    versus = ["eval", "boxes:Boxes", "--run", tmp_path / "run", "--against", given]
    # A third of the tasks each take 0, 1 and 2 steps fewer, at 0.2 a step.
    assert "+0.20 (+0.09 to +0.31)" in copic(*versus).stdout
    against = json.loads(copic(*versus, "--json").stdout)["against"]["overall"]
    assert (against["rival"]["mean_steps"], against["success"]) == (2, [0, 0, 0])


def test_the_manual_planner_stops_and_says_how_to_go_on(tmp_path):
    stopped = copic("train", BOXES, "--out", tmp_path, "--planner", "manual")
    assert stopped.exit_code == 3
    assert str(tmp_path / "replies" / "gem" / "round-0" / "programs.prompt.md") in stopped.stderr
    assert f"copic train {BOXES} --out {tmp_path} --resume" in stopped.stderr


def test_a_dry_run_shows_the_first_prompt_and_bounds_a_wordy_planner(server, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text("[planner]\nmax_reply_tokens = 400\nconcurrency = 1")
    shown = copic("train", BOXES, "--dry-run", "--config", config, "--out", tmp_path / "run").stdout
    assert (server.requests, (tmp_path / "run").exists()) == ([], False)
    calls, tokens = re.search(r"At most (\d+) calls and ([\d,]+) tokens", shown).groups()

    def useless_until_the_last_repair(request):
        source = FIRST if len(server.requests) % 7 in (0, 3, 5) else BROKEN
        return completion(reply("#" * 1300 + "\n" + source), usage=False)

    server.respond = useless_until_the_last_repair
    copic("train", BOXES, "--config", config, "--out", tmp_path / "run", "--planner", "openai:m")
    assert shown.startswith(server.prompts[0])
    assert int(calls) / 2 < len(server.requests) <= int(calls)
    bound = int(tokens.replace(",", ""))
    assert bound / 2 < Run(tmp_path / "run").ledger.tokens() <= bound


def test_check_and_report(tmp_path):
    checked = copic("check", BOXES)
    assert checked.exit_code == 1
    assert "Problem: 24 of 24 held-out tasks are training tasks too" in checked.stdout
    copic("train", BOXES, "--out", tmp_path / "run", "--programs", write_programs(tmp_path, a=LAST))
    assert copic("report", tmp_path / "run").stdout == f"{tmp_path / 'run' / 'report.html'}\n"
    assert "not a run folder" in copic("report", tmp_path).stderr


def test_the_llm_as_judge_is_obeyed_and_its_tokens_counted(server, tmp_path):
    server.script("<think>1 or 2?</think>2")  # the plans are sorted: open blue, open red
    write_programs(tmp_path, first=FIRST, last=LAST)
    options = ["--selector", "judge", "--planner", "openai:m", "--max-steps", 1, "--json"]
    result = json.loads(copic("eval", "boxes:Boxes", "--programs", tmp_path, *options).stdout)
    assert (result["successes"], result["llm_tokens"]) == (4, 12 * 120)
    assert "2. open red" in server.prompts[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chess"], "No domain is registered as 'chess'"),
        (["nowhere:Domain"], "Cannot import the domain"),
        (["boxes:FIRST"], "neither a copic.Domain"),
        ([BOXES], "no bundled programs"),
        ([BOXES, "--run", ".", "--programs", "."], "not both"),
        ([BOXES, "--programs", "HERE", "--split", "exam"], "it has train, test, validation"),
        ([BOXES, "--programs", "HERE", "--category", "[red]\x1b"], "No category '[red]\\x1b'"),
        ([BOXES, "--programs", "HERE", "--selector", "judge"], "needs a live planner"),
        ([BOXES, "--programs", "HERE", "--selector", "trained"], "needs a run"),
        ([BOXES, "--programs", "HERE", "--config", "none.toml"], "Cannot read none.toml"),
    ],
)
def test_bad_input_gives_one_line_and_no_output(arguments, message, tmp_path):
    write_programs(tmp_path, first=FIRST, last=LAST)
    failed = copic("eval", *[tmp_path if a == "HERE" else a for a in arguments], "--json")
    assert (failed.exit_code, failed.stdout, failed.stderr.count("\n")) == (1, "", 1)
    assert message in failed.stderr


def test_a_lone_program_needs_no_torch_and_the_library_prints_nothing(tmp_path):
    write_programs(tmp_path, only=program('["open red"]'))
    script = f"""
import sys, copic
assert not {{"torch", "copic_envs", "openai"}} & set(sys.modules)
from boxes import Boxes
agent = copic.CoPiCAgent(Boxes(), programs={str(tmp_path)!r}, selector={SMOLLM!r})
assert agent.plan({{}}, {{}}) == ["open red"]
assert agent.evaluate().successes == 4
assert "torch" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=TESTS, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert set(done.stderr.splitlines()) <= {"an env may print"}


@pytest.fixture
def transformers_serve(monkeypatch, no_hosted_llm):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", "--host", "127.0.0.1"]
    with subprocess.Popen([*command, "--port", str(port)]) as process:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if process.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
            yield
        finally:
            process.kill()


def test_a_real_server_with_a_useless_model_ends_cleanly_and_says_so(transformers_serve, tmp_path):
    config, out = tmp_path / "small.toml", tmp_path / "run"
    config.write_text("[planner]\nmax_reply_tokens = 16\n[evolution]\nprograms = 1\nrepairs = 1")
    options = ["--out", out, "--planner", f"openai:{SMOLLM}", "--config", config]
    trained = copic("train", "boxes:Boxes", *options)
    assert trained.exit_code == 1
    assert "cut off at 16 tokens" in trained.stderr
    assert "Next:" not in trained.stderr
    usages = Run(out).ledger.usages().values()
    assert [usage.estimated for usage in usages] == [False]
    assert all(0 < usage.reply_tokens <= 16 for usage in usages)
