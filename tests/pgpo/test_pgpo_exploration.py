"""Where pairs come from, with the real env and expert, and an agent whose habits are known."""

import random

import pytest
from boxes import COLOURS, PATIENT, Blind, write_programs

from copic import Config
from copic.pgpo.experts import Expert, expert_episodes, recovers
from copic.pgpo.exploration import Exploration
from copic.pgpo.rollouts import Rollouts
from copic.play.contracts import Actor, Move
from copic.play.workers.crew import Workers
from copic.runs.formats import Manifest
from copic.runs.writing import open_run

PLAIN = {"following": False, "samples": 0, "shorter_wins": False, "recoveries": False}
PLAIN |= {"corrections": 0}


class Habitual(Actor):
    """Greedily it opens red, then green, and then green again. Sampling, it opens any box."""

    played = 0

    def act(self, turn):
        usual = COLOURS[any(step.action == "open red" for _, step in turn.past)]
        return Move(
            f"open {random.Random(turn.seed).choice(COLOURS) if turn.temperature else usual}"
        )

    def play(self, workers, jobs, title):
        self.played += len(jobs)
        return workers.play(jobs, self, title)

    def can_write(self, episode):
        return True


@pytest.fixture(scope="module")
def explore(tmp_path_factory):
    """Explores two games of each colour. Returns what it found, and how many the agent played."""
    programs = write_programs(tmp_path_factory.mktemp("programs"), patient=PATIENT)
    domain, base = Blind(), Config(max_steps=5, workers=1, pgpo={"expert": programs, "seeds": 2})
    games = expert_episodes(domain, base.updated({"validation_tasks": 12}), False)
    assert len(games) == 36  # a second seed gives the same games
    experts = [[e for e in games if e.task["hint"] == c][n] for n in range(2) for c in COLOURS]
    tasks = {task.id: task for task in domain.tasks("train")}

    def explored(folder=None, **settings):
        config, agent = base.updated({"pgpo": PLAIN | settings}), Habitual()
        folder, manifest = (
            folder or tmp_path_factory.mktemp("run"),
            Manifest.of(domain, config, "PGPO"),
        )
        with open_run(folder, manifest, True) as run:
            rollouts = Rollouts(run, 1, workers, tasks, lambda _: agent)
            expert = Expert(domain, config, False) if recovers(config.pgpo) else None
            return Exploration(manifest, rollouts, expert).explore(experts), agent.played

    with Workers(domain, base) as workers:
        yield explored


def told(episode):
    return " ".join(step.action.removeprefix("open ") for step in episode.trail)


@pytest.mark.parametrize(("pairs", "tasks"), [(0, 2), (1, 4), (2, 6), (99, 6), ("all", 6)])
def test_it_explores_wave_after_wave_until_there_are_enough_pairs(explore, pairs, tasks):
    found, played = explore(pairs=pairs, exploration_tasks=2)
    assert (found.tasks, played) == (tasks, tasks)
    assert [told(pair.winner) for pair in found.driven] == ["wait blue"] * (tasks // 3)


def test_samples_find_failures_where_greedy_play_wins_and_none_counts_twice(explore):
    found, played = explore(samples=12)
    assert (found.won, played) == (4, 6 * 13)
    assert {pair.loser.task["hint"] for pair in found.driven} == set(COLOURS)
    assert len({(pair.loser.id, told(pair.loser)) for pair in found.driven}) == len(found.driven)


def test_the_agents_own_shorter_win_beats_the_experts_in_a_wave_with_no_loss(explore):
    found, _ = explore(shorter_wins=True, exploration_tasks=1, pairs=2)
    assert [(told(pair.winner), told(pair.loser)) for pair in found.driven] == [
        ("red", "wait red"),
        ("wait blue", "red green green green green"),
    ]


def test_the_expert_recovers_from_the_agents_first_rejected_action(explore, tmp_path):
    found, played = explore(tmp_path, recoveries=True)
    assert [(told(pair.winner), pair.start) for pair in found.recoveries] == [
        ("red green green wait blue", 3)
    ] * 2
    again, replayed = explore(tmp_path, recoveries=True)
    assert (again, played, replayed) == (found, 6, 0)


@pytest.mark.parametrize(
    ("settings", "places"),
    [({}, [2, 3, 4]), ({"corrections": 1}, [2]), ({"recoveries": True}, [2, 4])],
)
def test_the_expert_corrects_each_move_that_no_recovery_starts_at(explore, settings, places):
    found, _ = explore(**{"corrections": 6, "exploration_tasks": 3} | settings, pairs=0)
    assert [(pair.start, pair.stop) for pair in found.corrections] == [(n, n + 1) for n in places]
    assert {told(pair.winner).split()[pair.start] for pair in found.corrections} == {"wait"}


def test_ipr_compares_the_next_step_after_every_prefix_of_the_experts(explore):
    found, played = explore(method="ipr", following=True, scorer_rollouts=8)
    # It never waits, and after the expert's wait it opens red: 2 forks a game, or 1 if that wins.
    assert (len(found.prefixes), played) == (2 * 10, 6 + 6 + 2 * 10 * 8)
    steps = {(told(p.winner), told(p.loser)[:8], p.start, p.stop) for p in found.following}
    assert {("wait blue", "wait red", 1, 2), ("wait green", "wait red", 1, 2)} <= steps


@pytest.mark.parametrize("method", ["pgpo", "eto", "ipr"])
@pytest.mark.parametrize("budget", [3, 5])
def test_no_method_plays_more_than_its_rollouts(explore, method, budget):
    settings = {"following": method != "eto", "scorer_rollouts": 1, "exploration_tasks": 1}
    found, played = explore(method=method, rollouts=budget, pairs="all", **settings)
    assert found.rollouts == played == budget
