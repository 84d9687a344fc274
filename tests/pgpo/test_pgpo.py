"""PGPO from end to end, with a model small enough to learn the boxes in seconds."""

import contextlib
import json
import pickle
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch
from boxes import PATIENT, PLAN, QUICK, Blind, write_programs
from commands import copic
from folders import Killed, contents, edit, saved_run
from transformers import AutoModelForCausalLM, AutoTokenizer

from copic import AwaitingReplies, Config, CoPiCAgent, CoPiCError, PGPOAgent, load_domain
from copic.core.config import PUBLISHED_PAIRS
from copic.core.tasks import training_tasks
from copic.pgpo import fitting
from copic.pgpo.loss import Preference
from copic.pgpo.weights import Backbone
from copic.runs.in_force import InForce
from copic.runs.run import Run, read_episodes

FIRST_MOVE = PLAN.strip("`\n").replace("kind", 'kind = "coin"') + "/wait"
PUBLISHED = PUBLISHED_PAIRS | {"pairs": 0}
BRIEF = {"sft_epochs": 1, "iterations": 0, "trajectories": 4, "validation_tasks": 1, "plan": "none"}


@pytest.fixture(scope="module")
def agent(chat_model, tmp_path_factory):
    """Makes agents whose planner has one reply."""
    folder = tmp_path_factory.mktemp("given")
    (folder / "coin/round-0").mkdir(parents=True)
    (folder / "coin/round-0/pcode.reply.md").write_text(PLAN)
    expert = write_programs(folder / "programs", patient=PATIENT)

    def make(planner=f"replay:{folder}", **settings):
        config = Config(pgpo={"expert": expert} | QUICK | settings)
        return PGPOAgent(Blind(), model=chat_model, planner=planner, config=config)

    return make


@pytest.fixture(scope="module")
def run(agent, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    agent(**PUBLISHED).learn(folder)
    return Run(folder)


def actions(episode):
    return [step.action for step in episode.trail]


def test_the_model_learns_to_write_its_plan_and_follow_it(agent, run):
    before, after = agent().evaluate(limit=3), PGPOAgent.load(run.folder, Blind()).evaluate()
    assert (before.successes, before.metrics) == (0, {"invalid_actions": 1})
    assert after.successes >= 4
    assert after.metrics["adherence"] > 0.6
    assert after.metrics["invalid_actions"] < 0.4
    assert (after.llm_tokens, after.caveats) == (0, ("trained on replayed replies",))


def test_more_iterations_extend_a_finished_run(agent, tmp_path):
    settings = BRIEF | {"exploration_tasks": 1, "scorer_rollouts": 1}
    agent(**settings).learn(tmp_path)
    agent(**settings | {"iterations": 1}).learn(tmp_path, resume=True)
    run = Run(tmp_path)
    assert ([entry["iteration"] for entry in run.metrics()], run.progress.finished) == (
        [0, 1],
        True,
    )


def test_the_iterations_explore_as_the_method_says(run):
    experts = read_episodes(run.folder / "experts.jsonl")
    held = training_tasks(Blind(), run.manifest.config)["coin"].validation
    assert len(experts) == 36
    assert not {expert.id for expert in experts} & {task.id for task in held}
    waiting = {(expert.id, expert.seed) for expert in experts}
    for iteration, entry in enumerate(run.metrics()[1:], 1):
        folder = run.iteration_folder(iteration)
        explored = read_episodes(folder / "explored.jsonl")
        waiting -= {(episode.id, episode.seed) for episode in explored}
        assert len(waiting) == 36 - 6 * iteration
        assert entry["plan_driven"] == sum(not episode.success for episode in explored) > 0
        # A rollout that has the expert's first move is not played again from there.
        alike = {e.decisions[0].thought + "/" + actions(e)[0] for e in explored} == {FIRST_MOVE}
        assert (folder / "continued.jsonl").exists() != alike
        continued = explored if alike else read_episodes(folder / "continued.jsonl")
        assert {e.decisions[0].thought + "/" + actions(e)[0] for e in continued} == {FIRST_MOVE}
        prefixes = [
            json.loads(line) for line in (folder / "prefixes.jsonl").read_text().splitlines()
        ]
        assert [prefix["id"] for prefix in prefixes[::2]] == [
            e.id for e in continued if not e.success
        ]
        assert {prefix["reward"] for prefix in prefixes[::2]} == {1}  # the expert has won by then
        assert entry["plan_following"] == sum(prefix["reward"] < 1 for prefix in prefixes[1::2]) > 0


def test_validation_chooses_the_iteration(run):
    merits = [(entry["successes"], -entry["mean_steps"]) for entry in run.metrics()]
    assert run.progress.best == merits.index(max(merits))
    for iteration, entry in enumerate(run.metrics()):
        loaded = PGPOAgent.load(run.folder, Blind(), iteration=iteration)
        assert loaded.evaluate("validation", limit=6).metrics == entry["metrics"]
    with pytest.raises(CoPiCError, match="iterations 0 to 2, not 3"):
        PGPOAgent.load(run.folder, Blind(), iteration=3)


def test_the_scorer_stays_the_sft_model_and_a_dpo_loss_starts_at_log_2(
    agent, tmp_path, monkeypatch
):
    player, loaded, alive = Backbone.actor, [], weakref.WeakSet()

    def noting(backbone, weights=None, exploring=False):
        assert not alive  # there are never two models in memory
        loaded.append(weights and weights.parent.name[-1])
        alive.add(actor := player(backbone, weights, exploring))
        return actor

    monkeypatch.setattr(Backbone, "actor", noting)
    agent(**PUBLISHED, sft_weight=0, batch=99).learn(tmp_path)
    # Validation; then for each iteration the explorer, the scorer if another, and validation.
    assert list(filter(None, loaded)) == list("0" + "01" + "102")
    losses = [entry["losses"] for entry in Run(tmp_path).metrics()[1:]]
    assert losses == [[pytest.approx(2 * 0.693147, abs=1e-4)]] * 2


def test_the_model_folder_is_a_standard_one_and_acts_the_same(run):
    model = AutoModelForCausalLM.from_pretrained(run.folder / "model")
    tokenizer = AutoTokenizer.from_pretrained(run.folder / "model")
    chat = [
        {"role": "system", "content": "Answer with one action."},
        {"role": "user", "content": "Find the coin.\nThree boxes."},
    ]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    written = model.generate(**prompt, max_new_tokens=99)[0, prompt["input_ids"].shape[1] :]
    episode = read_episodes(run.iteration_folder(run.progress.best) / "validation.jsonl")[0]
    first = f"{episode.decisions[0].thought}\nAction: {actions(episode)[0]}<|im_end|>"
    assert tokenizer.decode(written) == first
    suffixes = {Path(name).suffix for name in contents(run.folder)}
    assert suffixes <= {".json", ".jsonl", ".jinja", ".md", ".safetensors", ".txt"}


def test_in_your_own_loop_on_several_threads_it_acts_as_in_evaluation(run):
    loaded, domain = PGPOAgent.load(run.folder, Blind()), Blind()
    loaded.converse()
    loaded = pickle.loads(pickle.dumps(loaded))  # as another process would get it
    tasks = {task.id: task for task in domain.tasks("train")}

    def play(episode):
        env, conversation, taken, over = domain.make_env(), loaded.converse(), [], False
        observation, info = env.reset(options={"task": tasks[episode.id]})
        while not over:
            taken.append(conversation.act(observation, info))
            observation, _, won, cut, info = env.step(taken[-1])
            over = won or cut
        return conversation.plan, taken

    episodes = read_episodes(run.iteration_folder(run.progress.best) / "validation.jsonl")
    with ThreadPoolExecutor(3) as threads:
        played = list(threads.map(play, episodes))
    assert played == [(episode.decisions[0].thought, actions(episode)) for episode in episodes]


def test_a_stop_after_any_kind_of_write_resumes_to_the_same_run(agent, tmp_path, monkeypatch):
    settings = {"iterations": 1, "lora_rank": 2, "trajectories": 4, "sft_epochs": 2, "batch": 1}
    settings |= {"exploration_tasks": 2, "validation_tasks": 1, "scorer_rollouts": 1}
    settings |= {"device": "cpu"}  # a GPU's sums come in any order
    agent(**settings).learn(tmp_path / "whole")
    rename, stopped_at = Path.replace, set()

    def stop_once_after_each_file(draft, path):
        rename(draft, path)
        if path not in stopped_at and path.suffix != ".md" and path.suffix != ".json":
            stopped_at.add(path)
            raise Killed

    monkeypatch.setattr(fitting, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(Path, "replace", stop_once_after_each_file)
    while not (Run.exists(tmp_path / "parts") and Run(tmp_path / "parts").progress.finished):
        with contextlib.suppress(Killed):
            agent(**settings).learn(tmp_path / "parts", resume=True)
    assert sum(path.name == "checkpoint.safetensors" for path in stopped_at) == 2
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("rank", [0, 4])
def test_reduced_precision_with_recomputation_learns(agent, tmp_path, device, rank):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    settings = {"precision": "bfloat16", "recompute": True, "lora_rank": rank, "device": device}
    settings |= BRIEF | {"sft_epochs": 6, "sft_batch": 4, "iterations": 1, "scorer_rollouts": 1}
    agent(**settings).learn(tmp_path)
    losses = Run(tmp_path).metrics()[0]["losses"]
    assert losses[-1] < losses[0] - 0.5


def test_a_training_that_diverges_says_so_and_saves_no_weights(agent, tmp_path):
    with pytest.raises(CoPiCError, match=r"diverged at step \d, with a rate of 1e\+30"):
        agent(**BRIEF | {"sft_rate": 1e30, "sft_batch": 1}).learn(tmp_path)
    assert not list(tmp_path.rglob("*.safetensors"))


def test_the_ablations(agent, server, tmp_path):
    server.script("entities:\nAction: wait", "```\nentities: kind\nWait, then open boxes.\n```")
    settings = BRIEF | PUBLISHED | {"plan": "prose", "iterations": 1, "following": False}
    result = agent("openai:m", **settings).learn(tmp_path).evaluate(limit=1)
    assert (tmp_path / "plans/coin.txt").read_text() == "entities: kind\nWait, then open boxes.\n"
    assert "plain sentences" in server.requests[0]["messages"][0]["content"]
    assert result.selector.endswith("plans in prose")
    assert "adherence" not in result.metrics
    assert [Run(tmp_path).metrics()[1][key] for key in ("plan_driven", "plan_following")] == [4, 0]


@pytest.mark.parametrize(("method", "sets"), [("eto", 1), ("ipr", 2)])
def test_eto_and_ipr_need_no_plan_and_have_their_own_loss(chat_model, tmp_path, method, sets):
    expert = write_programs(tmp_path / "programs", patient=PATIENT)
    settings = QUICK | {"method": method, "expert": expert, "iterations": 1, "batch": 99}
    settings |= {"sft_weight": 0} if method == "ipr" else {}  # ETO has no such term by itself
    agent = PGPOAgent(Blind(), model=chat_model, config=Config(pgpo=settings))
    agent.learn(tmp_path / "run")
    assert Run(tmp_path / "run").metrics()[1]["losses"] == [
        pytest.approx(sets * 0.693147, abs=1e-4)
    ]
    loaded = PGPOAgent.load(tmp_path / "run", Blind(), iteration=1)
    assert loaded.evaluate(limit=1).selector.endswith(f"{method.upper()} iteration 1, no plans")


@pytest.fixture
def lessons(monkeypatch):
    """Of each training, in turn."""
    noted = []
    monkeypatch.setattr(
        "copic.pgpo.stages.fit", lambda *args: (noted.append(args[1]), fitting.fit(*args))
    )
    return noted


def test_it_does_not_learn_the_moves_before_a_recovery(agent, tmp_path, monkeypatch, lessons):
    monkeypatch.setattr(Blind, "working", lambda *_: "So: open")
    agent(max_plan_tokens=120, iterations=1, following=False, sft_epochs=7).learn(tmp_path)
    found = Run(tmp_path).metrics()[1]
    games = [lesson for lesson in lessons[1] if isinstance(lesson, Preference)]
    assert len(games) == found["plan_driven"] == len(lessons[1]) / 2  # the rest is rehearsal
    compared = [each for game in games for each in game.comparisons]
    plan = lessons[0][0].example.replies[0]
    mended = [each for each in compared if each.winner.replies[0].start > plan.stop]
    assert len(mended) == found["recoveries"] + found["corrections"] > 0


def test_it_learns_its_working_and_only_the_slip_of_a_wrong_one(
    agent, tmp_path, monkeypatch, lessons
):
    monkeypatch.setattr(Blind, "working", lambda _, task, actions: f"So: {actions[-1]}\n")
    settings = {"iterations": 1, "following": False, "samples": 0, "sft_epochs": 7}
    agent(max_plan_tokens=120, **settings).learn(tmp_path)
    episode = read_episodes(tmp_path / "iteration-0/validation.jsonl")[0]
    assert episode.decisions[0].thought.endswith(f"Working:\nSo: {actions(episode)[1]}")
    assert episode.metrics["adherence"] > 0.6

    # The model cannot know the box, so each game that it loses starts with a wrong working.
    found = Run(tmp_path).metrics()[1]
    games = [lesson.comparisons for lesson in lessons[1] if isinstance(lesson, Preference)]
    assert len(games) == found["plan_driven"] > found["recoveries"] + found["corrections"] == 0
    for [compared] in games:
        *agreed, slip = compared.loser.tokens
        assert compared.winner.tokens[: len(agreed)] == agreed
        assert compared.winner.tokens[len(agreed)] != slip
        assert compared.loser.replies == [range(compared.winner.replies[0].start, len(agreed) + 1)]


def test_a_run_copies_the_sft_of_one_that_was_alike_up_to_there(agent, run, tmp_path, monkeypatch):
    monkeypatch.setattr("copic.pgpo.stages.fit", Mock(side_effect=Killed))
    agent(iterations=0).reusing(tmp_path / "no run", run.folder).learn(tmp_path / "alike")
    assert contents(tmp_path / "alike/iteration-0") == contents(run.folder / "iteration-0")
    assert Run(tmp_path / "alike").ledger.usages() == run.ledger.usages()
    with pytest.raises(Killed):
        agent(iterations=0, sft_batch=3).reusing(run.folder).learn(tmp_path / "unlike")


def test_the_papers_preset_has_none_of_our_additions_whatever_the_domain_asks():
    config = InForce(load_domain("textcraft"), Config(preset="paper"), "PGPO").fresh().pgpo
    assert not any([config.samples, config.shorter_wins, config.recoveries, config.working])
    assert (config.corrections, config.rehearsal, config.whole_losers) == (0, False, True)
    assert config.repeats
    assert (config.pairs, config.seeds, config.sft_epochs, config.iterations) == ("all", 1, 3, 4)
    assert [config.rate(iteration) for iteration in range(4)] == [2e-5, 1e-6, 5e-7, 5e-7]


def test_a_run_from_before_the_additions_goes_on_without_them(tmp_path):
    config = Run(saved_run(3, tmp_path)).manifest.config.pgpo
    assert not any([config.pairs, config.samples, config.shorter_wins, config.recoveries])
    assert config.repeats


def test_a_bad_plan_goes_back_with_the_reason(agent, server, tmp_path):
    server.script("entities: colour\n1. open()", "entities:\n1. unlock()", PLAN)
    agent("openai:m", **BRIEF | {"plan": "pcode"}).learn(tmp_path / "run")
    _, second, third = (request["messages"][0]["content"] for request in server.requests)
    assert "the tasks have no entity colour" in second
    assert "no action of the expert starts with" in third
    server.script("Sorry.")
    with pytest.raises(CoPiCError, match="no usable plan for coin: the first line"):
        agent("openai:m", **BRIEF | {"plan": "pcode"}).learn(tmp_path / "other")
    server.script(PLAN)
    agent("openai:m", **BRIEF | {"plan": "pcode"}).learn(tmp_path / "other", resume=True)


def test_the_manual_planner_pauses_and_reads_a_reply_as_an_editor_saves_it(agent, tmp_path):
    manual = agent("manual", **BRIEF | {"plan": "pcode"})
    with pytest.raises(AwaitingReplies) as pause:
        manual.learn(tmp_path)
    with pytest.raises(CoPiCError, match="no trained model yet"):
        PGPOAgent.load(tmp_path, Blind())
    [reply] = pause.value.files.values()
    reply.write_text(PLAN, encoding="utf-8-sig", newline="\r\n")
    manual.learn(tmp_path, resume=True)
    assert (tmp_path / "plans/coin.txt").read_text() == PLAN.strip("`\n") + "\n"


@pytest.mark.parametrize(
    ("limit", "complaint"),
    [
        ({"max_tokens": 40}, "more than the 40 tokens"),
        ({"max_action_tokens": 2}, "max_action_tokens"),
    ],
)
def test_nothing_is_cut_short(agent, tmp_path, limit, complaint):
    with pytest.raises(CoPiCError, match=f"4 of 4 expert trajectories .*{complaint}"):
        agent(**BRIEF | limit).learn(tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_chat_that_outgrows_the_model_ends_the_episode(agent):
    result = agent(max_tokens=250).evaluate(limit=2, max_steps=30)
    assert (result.endings, result.mean_steps) == ({"too long for the model": 2}, 30)
    assert result.metrics == {"invalid_actions": 1}  # so it did act


def test_a_model_with_no_room_for_its_first_action_is_refused(agent):
    with pytest.raises(CoPiCError, match=r"cannot act in 'coin'.* the 20 tokens"):
        agent(max_tokens=20).evaluate(limit=2)


def test_a_copic_run_is_an_expert_and_the_two_kinds_of_run_are_told_apart(agent, run, tmp_path):
    programs = write_programs(tmp_path / "p", patient=PATIENT)
    config = Config(episodes=2, max_steps=1)  # a limit at which it cannot win, and PGPO's is 3
    teacher = CoPiCAgent(Blind(), programs=programs, selector="random", config=config)
    teacher.learn(tmp_path / "copic")
    agent(**BRIEF, expert=tmp_path / "copic").learn(tmp_path / "pgpo")
    assert [actions(e)[0] for e in read_episodes(tmp_path / "pgpo/experts.jsonl")] == ["wait"] * 4
    with pytest.raises(CoPiCError, match="is a PGPO run, not a CoPiC run"):
        CoPiCAgent.load(run.folder, Blind())
    with pytest.raises(CoPiCError, match="is a CoPiC run, not a PGPO run"):
        agent().learn(tmp_path / "copic", resume=True)


def line(task, *said, shown="Three boxes."):
    replies = [{"role": "assistant", "content": action} for action in said]
    messages = [{"role": "user", "content": shown}, *replies]
    return json.dumps({"id": task, "messages": messages, "source": "é"}, ensure_ascii=False)


def test_a_file_of_trajectories(agent, tmp_path, caplog):
    tasks = training_tasks(Blind(), Config(validation_tasks=12))["coin"]
    first, second, held = *tasks.training[:2], tasks.validation[0]
    lines = [line(task.id, f"open {task.data}") for task in (first, held)]
    lines += ["", line(second.id, "wait", f"open {second.data}", shown="Boxes.")]
    (tmp_path / "MINE.JSONL").write_text("\n".join(lines), encoding="utf-8-sig", newline="\r\n")
    agent(**BRIEF, expert=tmp_path / "MINE.JSONL").learn(tmp_path / "run")
    experts = read_episodes(tmp_path / "run/experts.jsonl")
    assert [(e.id, e.steps, e.success) for e in experts] == [
        (first.id, 1, True),
        (second.id, 2, True),
    ]
    assert "first on line 4, the env shows other text" in caplog.text


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (lambda task: "{oops", "Invalid JSON"),
        (lambda task: '{"messages": []}', "'id': Field required"),
        (
            lambda task: line("test-coin-0", "open red"),
            "no training task with the id 'test-coin-0'",
        ),
        (lambda task: line(task.id), "needs assistant messages"),
        (lambda task: line(task.id, "Thought: hm\nAction: wait"), "one action on one line"),
        (lambda task: line(task.id, "opne red"), "`opne red` was rejected: no such box"),
        (lambda task: line(task.id, *["wait"] * 4), "ended after 3: step limit"),
    ],
)
def test_a_bad_line_is_named(agent, tmp_path, bad, complaint):
    task = training_tasks(Blind(), Config(validation_tasks=12))["coin"].training[0]
    (tmp_path / "mine.jsonl").write_text(f"{line(task.id, f'open {task.data}')}\n{bad(task)}\n")
    with pytest.raises(CoPiCError, match=f"mine.jsonl, line 2: .*{complaint}"):
        agent(expert=tmp_path / "mine.jsonl").learn(tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_domain_of_your_own_is_told_what_it_lacks(chat_model, tmp_path):
    for options, lack in (([], "--plan none"), (["--plan", "none"], "--expert")):
        refused = copic("pgpo", "boxes:Blind", "--out", tmp_path, "--model", chat_model, *options)
        assert (refused.exit_code, lack in refused.stderr) == (1, True)


def test_a_run_is_played_as_it_was_trained_and_its_template_never_runs(run, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "run")
    with pytest.raises(CoPiCError, match=r"pgpo\.plan = pcode, not none"):
        PGPOAgent.load(folder, Blind(), config=Config(pgpo={"plan": "none"}))
    (folder / "model/chat_template.jinja").write_text("{{ 1 / 0 }}")
    assert PGPOAgent.load(folder, Blind()).evaluate(limit=1).metrics["adherence"] > 0
    (folder / "model/model.safetensors").write_bytes(b"cut")
    with pytest.raises(CoPiCError, match="Cannot load the model"):
        PGPOAgent.load(folder, Blind()).converse()
    (folder / "plans/coin.txt").write_text("entities:")
    edit(folder / "progress.json", finished=False)
    with pytest.raises(CoPiCError, match=r"coin\.txt is damaged: the plan has no steps"):
        PGPOAgent(Blind(), planner="manual").learn(folder, resume=True)


def test_the_commands(run, chat_model, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "run")
    resumed = copic("pgpo", "boxes:Blind", "--out", folder, "--resume")
    assert (resumed.exit_code, resumed.stdout.count("(chosen)")) == (0, 1)
    played = copic("eval", "boxes:Blind", "--run", folder, "--iteration", 0, "--json")
    assert json.loads(played.stdout)["selector"] == f"{chat_model}, SFT"
    by_run, by_model = (
        json.loads(copic("eval", "boxes:Blind", *what, "--json").stdout)
        for what in (["--run", folder], ["--model", folder / "model"])
    )
    assert by_run["categories"] == by_model["categories"]
    for wrong in (["--iteration", 1], ["--run", folder, "--selector", "random"]):
        assert copic("eval", "boxes:Blind", *wrong).exit_code == 1
    changed = copic("pgpo", "boxes:Blind", "--out", folder, "--resume", "--plan", "none")
    assert "was started with pgpo.plan = pcode" in changed.stderr
