"""Finding an iteration's pairs, on one wave of the expert's tasks after another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from copic.core.env import Json
from copic.core.records import Episode
from copic.pgpo.experts import Expert
from copic.pgpo.pairs import (
    Fork,
    Pair,
    Pairing,
    Prefix,
    by_loser,
    correction,
    moves,
    step_pairs,
    takeover,
    tells,
    troubles,
    worked_out_alike,
)
from copic.pgpo.rollouts import Rollouts
from copic.runs.formats import Manifest

Both = tuple[Episode, Episode]  # the expert's trajectory and the agent's


@dataclass
class Found:
    driven: list[Pair] = field(default_factory=list)
    following: list[Pair] = field(default_factory=list)  # or IPR's steps
    recoveries: list[Pair] = field(default_factory=list)
    corrections: list[Pair] = field(default_factory=list)  # too small to count as pairs
    prefixes: list[Prefix] = field(default_factory=list)
    tasks: int = 0
    won: int = 0  # greedily
    rollouts: int = 0

    @property
    def pairs(self) -> int:
        return len(self.driven) + len(self.following) + len(self.recoveries)

    def metrics(self) -> Json:
        return {
            "explored": self.tasks,
            "explored_won": self.won,
            "rollouts": self.rollouts,
            "plan_driven": len(self.driven),
            "plan_following": len(self.following),
            "recoveries": len(self.recoveries),
            "corrections": len(self.corrections),
            "prefixes": len(self.prefixes),
            "correlations": correlations(self.prefixes),
        }


class Exploration:
    def __init__(self, manifest: Manifest, rollouts: Rollouts, expert: Expert | None) -> None:
        """With no `expert` there are no recoveries or corrections."""
        self._config, self._pairing = manifest.config.pgpo, Pairing.of(manifest)
        self._rollouts, self._expert, self._found = rollouts, expert, Found()

    def explore(self, experts: Sequence[Episode]) -> Found:
        """Until there are enough pairs, or no task or rollout is left."""
        config, rollouts, found = self._config, self._rollouts, self._found
        while wave := rollouts.affordable(
            experts[found.tasks : found.tasks + config.exploration_tasks], 1 + config.samples
        ):
            greedy, distinct = self._attempt(wave)
            found.tasks += len(wave)
            found.won += sum(agent.success for _, agent in greedy)
            found.driven += self._pairing.plan_driven(distinct)
            # After a wrong working, the expert's moves would teach the model to ignore its own.
            sound = [both for both in distinct if tells(both[1]) and worked_out_alike(*both)]
            if self._expert and config.recoveries:
                found.recoveries += self._recoveries(self._expert, sound)
            if self._expert and config.corrections:
                found.corrections += self._corrections(self._expert, sound)
            if config.following:
                finer = self._steps if config.method == "ipr" else self._following
                found.following += finer(greedy)
            found.rollouts = rollouts.spent
            if config.pairs != "all" and found.pairs >= config.pairs:
                break
            rollouts.wave += 1
        return found

    def _attempt(self, experts: Sequence[Episode]) -> tuple[list[Both], list[Both]]:
        """The greedy rollouts; and those with the samples, less any that repeats another."""
        draws = [None, *range(self._config.samples)]
        jobs = [self._rollouts.job(expert, 0, draw) for expert in experts for draw in draws]
        played, greedy, distinct = self._rollouts.play("explored", jobs), [], []
        for n, expert in enumerate(experts):
            its = played[n * len(draws) : (n + 1) * len(draws)]
            greedy.append((expert, its[0]))
            distinct += [(expert, agent) for agent in {moves(e): e for e in its}.values()]
        return greedy, distinct

    def _recoveries(self, expert: Expert, played: Sequence[Both]) -> list[Pair]:
        """The expert takes each lost game over, in a state that the agent got itself into."""
        starts = [
            (agent, kept)
            for shown, agent in played
            if self._pairing.lost(shown, agent)
            if (kept := takeover(agent, expert.step_limit - shown.steps))
        ]
        return [
            pair
            for agent, episode, kept in self._taken_over(expert, "recovered", starts)
            if (pair := self._pairing.recovery(agent, episode, kept))
            and self._rollouts.agent().can_write(episode)
        ]

    def _corrections(self, expert: Expert, played: Sequence[Both]) -> list[Pair]:
        """What the expert would have done instead, around each move that went wrong."""
        recovered = {(id(pair.loser), pair.start) for pair in self._found.recoveries}
        starts = [
            (agent, kept)
            for shown, agent in played
            for kept in troubles(agent, self._pairing.lost(shown, agent))
            if (id(agent), kept) not in recovered
        ]
        pairs = [
            pair
            for agent, episode, kept in self._taken_over(expert, "corrected", starts)
            if (pair := correction(agent, episode, kept))
        ]
        return [pair for its in by_loser(pairs) for pair in its[: self._config.corrections]]

    def _taken_over(
        self, expert: Expert, name: str, starts: Sequence[tuple[Episode, int]]
    ) -> Iterator[tuple[Episode, Episode, int]]:
        """Each of the agent's games, the same as the expert played it on, and the moves kept."""
        jobs = [self._rollouts.job(*start) for start in starts]
        ids = [job.task.id for job in jobs]
        played = self._rollouts.saved(name, Episode, ids, lambda: expert.take_over(jobs))
        for (agent, kept), episode in zip(starts, played, strict=True):
            yield agent, episode, kept

    def _following(self, greedy: Sequence[Both]) -> list[Pair]:
        """The agent goes on from the expert's first move, unless that was its own anyway."""
        forks = [Fork.of(*both) for both in greedy]
        continued = self._beyond([fork for fork in forks if not fork.shared], "continued")
        forks = [fork for fork in forks if fork.shared] + continued
        worth = [fork for fork in forks if self._pairing.worth_scoring(fork.expert, fork.agent)]
        return list(self._pairing.plan_following(*self._scored(worth)))

    def _steps(self, greedy: Sequence[Both]) -> list[Pair]:
        """IPR's. One rollout answers for every prefix up to where it leaves the expert's way."""
        forks, latest, numbers = list[Fork](), [Fork.of(*both) for both in greedy], count(1)
        while latest := [fork for fork in latest if fork.parts and tells(fork.agent)]:
            forks += latest
            unfinished = [fork for fork in latest if fork.shared + 1 < len(fork.expert.trail)]
            latest = self._beyond(unfinished, f"continued-{next(numbers)}")
        return list(step_pairs(*self._scored(forks)))

    def _beyond(self, forks: Sequence[Fork], name: str) -> list[Fork]:
        """The agent is made to take the expert's way at each fork, and goes on from there."""
        forks = self._rollouts.affordable(forks)
        jobs = [self._rollouts.job(fork.expert, fork.shared + 1) for fork in forks]
        played = zip(forks, self._rollouts.play(name, jobs), strict=True)
        # An env may end a game otherwise the second time, before the expert's moves are made.
        both = [(fork, Fork.of(fork.expert, agent)) for fork, agent in played]
        return [later for fork, later in both if later.shared > fork.shared]

    def _scored(self, forks: Sequence[Fork]) -> tuple[Sequence[Fork], list[Prefix]]:
        forks = self._rollouts.affordable(forks, 2 * self._config.scorer_rollouts)
        prefixes = self._rollouts.score(forks)
        self._found.prefixes += prefixes
        return forks, prefixes


def correlations(prefixes: Sequence[Prefix]) -> dict[str, float]:
    """Spearman's, of the plan-following reward with each measure of adherence that varies."""
    from scipy.stats import spearmanr

    rewards, found = [prefix.reward for prefix in prefixes], {}
    for measure in prefixes[0].adherence if prefixes else ():
        values = [prefix.adherence[measure] for prefix in prefixes]
        if len(set(values)) > 1 and len(set(rewards)) > 1:
            found[measure] = float(spearmanr(rewards, values).statistic)
    return found
