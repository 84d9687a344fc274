"""The rollouts of an iteration, and the pairs that come of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from statistics import fmean

from copic.core.domain import Task
from copic.core.env import Json
from copic.core.files import read_records, write_records
from copic.core.records import Episode, derive_seed
from copic.pgpo.actor import ModelActor
from copic.pgpo.adherence import own_adherence
from copic.pgpo.pairs import PREFIX, Pair, Pairing, Prefix, Side, moves
from copic.play.contracts import Job
from copic.play.workers.crew import Workers
from copic.runs.run import Run, read_episodes

EXPLORED, CONTINUED, PREFIXES = "explored.jsonl", "continued.jsonl", "prefixes.jsonl"
_SIDES: tuple[Side, Side] = ("expert", "agent")


@dataclass(frozen=True)
class Found:
    driven: list[Pair]
    following: list[Pair]
    metrics: Json


@dataclass(frozen=True)
class Exploration:
    """Each set of rollouts is saved, and is read rather than played when the run is resumed."""

    run: Run
    iteration: int
    workers: Workers
    tasks: Mapping[str, Task]
    actor_of: Callable[[int], ModelActor]

    def pairs(self, experts: Sequence[Episode]) -> Found:
        pairing = Pairing(self.run.manifest.open_ended)
        actor = cache(partial(self.actor_of, self.iteration - 1))
        explored = self._rollouts(EXPLORED, actor, [self._job(e, 0) for e in experts])
        driven, following, prefixes = pairing.plan_driven(experts, explored), [], []
        if self.run.manifest.config.pgpo.following:
            continued = self._rollouts(CONTINUED, actor, [self._job(e, 1) for e in experts])
            actor.cache_clear()  # the scorer needs its memory
            both = [b for b in zip(experts, continued, strict=True) if pairing.worth_scoring(*b)]
            prefixes = self._prefixes(both)
            following = list(pairing.plan_following(both, prefixes))
        metrics = {
            "explored": len(experts),
            "explored_won": sum(episode.success for episode in explored),
            "plan_driven": len(driven),
            "plan_following": len(following),
            "prefixes": len(prefixes),
            "correlations": correlations(prefixes),
        }
        return Found(driven, following, metrics)

    def _job(self, episode: Episode, kept: int, draw: int | None = None) -> Job:
        """The same game, from its first `kept` moves on: greedy, or sampled if there is a draw."""
        task, script = self.tasks[episode.id], moves(episode, kept)
        temperature = 0.0 if draw is None else 1.0
        return Job(task, None, episode.seed, temperature, True, script=script, draw=draw or 0)

    def _rollouts(
        self, name: str, actor: Callable[[], ModelActor], jobs: list[Job]
    ) -> list[Episode]:
        path = self.run.iteration_folder(self.iteration) / name
        if not path.exists():
            title = f"Iteration {self.iteration}, {path.stem}"
            write_records(path, actor().play(self.workers, jobs, title))
        return read_episodes(path)

    def _prefixes(self, both: Sequence[tuple[Episode, Episode]]) -> list[Prefix]:
        path = self.run.iteration_folder(self.iteration) / PREFIXES
        if not path.exists():
            sides = [side for episodes in both for side in zip(_SIDES, episodes, strict=True)]
            write_records(path, self.scored(sides) if sides else [])
        return read_records(path, Prefix)

    def scored(self, sides: Sequence[tuple[Side, Episode]]) -> list[Prefix]:
        """The scorer is the SFT model, in every iteration."""
        config, pairing = self.run.manifest.config, Pairing(self.run.manifest.open_ended)
        count, prefixes = config.pgpo.scorer_rollouts, []
        draws = [derive_seed(config.seed, self.iteration, n) for n in range(count)]
        jobs = [self._job(episode, PREFIX, draw) for _, episode in sides for draw in draws]
        played = self.actor_of(0).play(self.workers, jobs, f"Iteration {self.iteration}, scoring")
        for n, (side, episode) in enumerate(sides):
            rollouts = played[n * count : (n + 1) * count]
            adherence = {
                "prefix": own_adherence(episode, PREFIX),
                "trajectory": own_adherence(episode),
                "rollouts": fmean(map(own_adherence, rollouts)),
            }
            measures = adherence if config.pgpo.plan == "pcode" else {}
            reward = pairing.reward(rollouts)
            prefixes.append(Prefix(id=episode.id, side=side, reward=reward, adherence=measures))
        return prefixes


def correlations(prefixes: Sequence[Prefix]) -> dict[str, float]:
    """Spearman's, of the plan-following reward with each measure of adherence that varies."""
    from scipy.stats import spearmanr

    rewards, found = [prefix.reward for prefix in prefixes], {}
    for measure in prefixes[0].adherence if prefixes else ():
        values = [prefix.adherence[measure] for prefix in prefixes]
        if len(set(values)) > 1 and len(set(rewards)) > 1:
            found[measure] = float(spearmanr(rewards, values).statistic)
    return found
