"""Playing an iteration's episodes, within its budget. A resumed run reads those that it has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TypeVar

from copic.core.domain import Task
from copic.core.files import read_records, write_records
from copic.core.records import Episode, derive_seed
from copic.pgpo.actor import ModelActor
from copic.pgpo.adherence import own_adherence
from copic.pgpo.pairs import Fork, Pairing, Prefix, Side, moves
from copic.play.contracts import Job
from copic.play.workers.crew import Workers
from copic.runs.run import Run

Item = TypeVar("Item")
Saved = TypeVar("Saved", Episode, Prefix)

_SIDES: tuple[Side, Side] = ("expert", "agent")
_STALL_LIMIT = 3  # a model that repeats a rejected action so often seldom stops


class Rollouts:
    def __init__(
        self,
        run: Run,
        iteration: int,
        workers: Workers,
        tasks: Mapping[str, Task],
        actor_of: Callable[[int], ModelActor],
    ) -> None:
        self.wave = 1
        self.spent = 0  # episodes that a model played
        self._run, self._iteration, self._workers = run, iteration, workers
        self._config, self._tasks, self._actor_of = run.manifest.config, tasks, actor_of
        self._loaded: dict[int, ModelActor] = {}

    def affordable(self, items: Sequence[Item], each: int = 1) -> Sequence[Item]:
        """The first ones, if `each` is the episodes that one takes."""
        budget = self._config.pgpo.rollouts
        return items if budget is None else items[: (budget - self.spent) // each]

    def job(self, episode: Episode, kept: int, draw: int | None = None) -> Job:
        """The same game, from its first `kept` moves on: greedy, or sampled if there is a draw."""
        task, script = self._tasks[episode.id], moves(episode, kept)
        stall_limit = None if self._config.pgpo.whole_losers else _STALL_LIMIT
        job = Job(task, None, episode.seed, trace=True, script=script, stall_limit=stall_limit)
        if draw is None:
            return job
        draw = derive_seed(self._config.seed, self._iteration, draw)
        return replace(job, temperature=1.0, draw=draw)

    def agent(self) -> ModelActor:
        return self._actor(self._iteration - 1)

    def play(self, name: str, jobs: Sequence[Job]) -> list[Episode]:
        self.spent += len(jobs)
        title = f"Iteration {self._iteration}, {name}"
        ids = [job.task.id for job in jobs]
        return self.saved(name, Episode, ids, lambda: self.agent().play(self._workers, jobs, title))

    def score(self, forks: Sequence[Fork]) -> list[Prefix]:
        """Each side, up to and with the move at which the two part."""
        sides = [
            (side, episode, fork.shared + 1)
            for fork in forks
            for side, episode in zip(_SIDES, (fork.expert, fork.agent), strict=True)
        ]
        self.spent += len(sides) * self._config.pgpo.scorer_rollouts
        ids = [episode.id for _, episode, _ in sides]
        return self.saved("prefixes", Prefix, ids, lambda: self._scored(sides))

    def saved(
        self, name: str, kind: type[Saved], ids: Sequence[str], make: Callable[[], list[Saved]]
    ) -> list[Saved]:
        """A record for each of these tasks."""
        if not ids:
            return []
        suffix = f"-wave-{self.wave}" if self.wave > 1 else ""
        path = self._run.iteration_folder(self._iteration) / f"{name}{suffix}.jsonl"
        if not (path.exists() and [record.id for record in read_records(path, kind)] == ids):
            write_records(path, make())
        return read_records(path, kind)

    def _scored(self, sides: Sequence[tuple[Side, Episode, int]]) -> list[Prefix]:
        """The scorer is the SFT model, in every iteration."""
        config, pairing = self._config.pgpo, Pairing.of(self._run.manifest)
        count, prefixes = config.scorer_rollouts, []
        jobs = [self.job(episode, kept, n) for _, episode, kept in sides for n in range(count)]
        played = self._actor(0).play(self._workers, jobs, f"Iteration {self._iteration}, scoring")
        for n, (side, episode, kept) in enumerate(sides):
            rollouts = played[n * count : (n + 1) * count]
            adherence = {
                "prefix": own_adherence(episode, kept),
                "trajectory": own_adherence(episode),
                "rollouts": fmean(map(own_adherence, rollouts)),
            }
            measures = adherence if config.plan == "pcode" else {}
            reward = pairing.reward(rollouts)
            prefixes.append(Prefix(id=episode.id, side=side, reward=reward, adherence=measures))
        return prefixes

    def _actor(self, iteration: int) -> ModelActor:
        if iteration not in self._loaded:
            self._loaded.clear()  # first, so that there are never two models in memory
            self._loaded[iteration] = self._actor_of(iteration)
        return self._loaded[iteration]
