"""Playing one episode: propose, select, run the plan, and again."""

import json
import math
import random
import traceback
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

import gymnasium as gym

from copic.config import Config
from copic.domain import Domain, Task
from copic.env import Json, Observation
from copic.errors import BadOutput, CoPiCError, Hung
from copic.records import (
    ABSTAINED,
    ERROR,
    NO_ROOM,
    STALLED,
    Candidate,
    Decision,
    Episode,
    Fault,
    Pool,
    Step,
    Tally,
    derive_seed,
)
from copic.sandbox import Sandbox, check_size
from copic.selector import Selector, ask


@dataclass(frozen=True)
class Move:
    action: str
    thought: str = ""


@dataclass(frozen=True)
class Job:
    """An episode to play. The outcome depends on these fields and the selector alone."""

    task: Task
    pool: Pool | None  # None if an `Actor` chooses each action
    seed: int
    temperature: float = 0.0
    trace: bool = False  # whether the episode keeps its decisions
    notes: tuple[str, ...] = ()  # for an actor, from earlier trials
    script: tuple[Move, ...] = ()  # played before the actor is asked
    draw: int = 0  # jobs that differ in this alone meet the same game, and sample differently


@dataclass(frozen=True)
class Turn:
    """All that an actor is shown."""

    category: str
    task: Json
    state: Json
    past: tuple[tuple[str, Step], ...]  # each step so far, after the thought that led to it
    notes: tuple[str, ...] = ()
    opening: str = ""
    temperature: float = 0.0
    seed: int = 0


class Actor(ABC):
    """Chooses every action itself, in place of programs and a selector."""

    @abstractmethod
    def act(self, turn: Turn) -> Move | None:
        """None if it has no room to go on. Several threads call this at once."""


def decide(
    domain: Domain,
    sandboxes: Sequence[Sandbox],
    selector: Selector | None,
    task: Json,
    state: Json,
    seed: int,
    temperature: float = 0.0,
) -> Decision:
    """Every program proposes and the selector picks. With no selector, a random program wins."""
    proposers: dict[tuple[str, ...], list[str]] = {}
    faults = []
    for sandbox in sandboxes:
        plan = sandbox.plan(task, state, seed)
        if isinstance(plan, Fault):
            faults.append(plan)
        elif plan:
            proposers.setdefault(plan, []).append(sandbox.program.name)
    # Sorted, so that the selector's prompt does not depend on the order of the pool.
    candidates = [Candidate(plan=plan, programs=names) for plan, names in sorted(proposers.items())]
    rng = random.Random(derive_seed(seed, "choice"))
    if len(candidates) <= 1:
        choice = 0 if candidates else None
    elif selector is None:
        choice = rng.choices(range(len(candidates)), [len(c.programs) for c in candidates])[0]
    else:
        logits = selector.logits(ask(domain, task, state, candidates))
        choice = sample(logits, temperature, rng)
        candidates = [
            candidate.model_copy(update={"logit": logit})
            for candidate, logit in zip(candidates, logits, strict=True)
        ]
    return Decision(state=state, candidates=candidates, faults=faults, choice=choice)


def sample(logits: Sequence[float], temperature: float, rng: random.Random) -> int:
    """Draw from softmax(logits / temperature). At temperature 0, take the argmax."""
    best = max(logits)
    if temperature == 0:
        return logits.index(best)
    weights = [math.exp((logit - best) / temperature) for logit in logits]
    return rng.choices(range(len(logits)), weights)[0]


def play(
    domain: Domain,
    env: gym.Env[Observation, str],
    job: Job,
    selector: Selector | None,
    config: Config,
) -> Episode:
    assert job.pool is not None
    game = _Game(env, job, config.stall_limit)
    decisions: list[Decision] = []
    faults: dict[str, Fault] = {}
    with ExitStack() as stack:
        sandboxes = [stack.enter_context(Sandbox(p, config.sandbox)) for p in job.pool]
        while game.ending is None:
            seed = derive_seed(job.seed, game.actions)
            state = game.observation["state"]
            check_size(game.task, state, config.sandbox)
            decision = decide(domain, sandboxes, selector, game.task, state, seed, job.temperature)
            faults = {fault.program: fault for fault in decision.faults} | faults
            if decision.choice is None:
                game.ending = ABSTAINED
            else:
                steps = game.run(decision.candidates[decision.choice].plan)
                decision = decision.model_copy(update={"steps": steps})
            if job.trace:
                decisions.append(decision)
    return game.episode(decisions, tuple(faults.values()))


def play_stepwise(
    env: gym.Env[Observation, str], job: Job, actor: Actor | None, config: Config
) -> Episode:
    game = _Game(env, job, config.stall_limit)
    decisions = []
    past: tuple[tuple[str, Step], ...] = ()
    while game.ending is None:
        state = game.observation["state"]
        turn = Turn(job.task.category, game.task, state, past, job.notes, game.opening)
        if len(past) < len(job.script):
            move: Move | None = job.script[len(past)]
        elif actor is None:
            move = None
        else:
            seed = derive_seed(job.seed, job.draw, len(past))
            move = actor.act(replace(turn, temperature=job.temperature, seed=seed))
        if move is None:
            game.ending = NO_ROOM
            break
        steps = game.run([move.action])
        if not steps:  # the env broke
            break
        past = (*past, (move.thought, steps[0]))
        if job.trace:
            only = Candidate(plan=(move.action,), programs=())
            decision = Decision(state=state, candidates=(only,), choice=0, steps=steps)
            decisions.append(decision.model_copy(update={"thought": move.thought}))
    return game.episode(decisions)


def turns_of(episode: Episode) -> list[Turn]:
    """Before each action of a traced episode, and after the last."""
    turn = Turn(episode.category, episode.task, {}, (), opening=episode.opening)
    turns = []
    for decision in episode.decisions:
        turn = replace(turn, state=decision.state)
        for number, step in enumerate(decision.steps):
            turns.append(turn)
            turn = replace(turn, past=(*turn.past, ("" if number else decision.thought, step)))
    return [*turns, turn]


def lost(job: Job, error: Exception) -> Episode:
    """The episode of a job whose env or worker broke."""
    task = job.task
    episode = Episode(id=task.id, category=task.category, seed=job.seed, ending=ERROR)
    return _broken(episode, error)


def _broken(episode: Episode, error: Exception) -> Episode:
    mistake = error if isinstance(error, CoPiCError) else None
    self_explaining = isinstance(error, CoPiCError | ChildProcessError)
    text = str(error) if self_explaining else "".join(traceback.format_exception(error))
    tally = replace(episode.tally, hung=isinstance(error, Hung), mistake=mistake)
    return episode.model_copy(update={"error": text, "tally": tally})


class _Game:
    """An env during one episode, with the running totals."""

    def __init__(self, env: gym.Env[Observation, str], job: Job, stall_limit: int) -> None:
        self.observation, info = env.reset(seed=job.seed, options={"task": job.task})
        self.task, self.opening = self.observation["task"], self.observation["text"]
        self.metrics: dict[str, float] = info["metrics"]
        self.ending: str | None = None
        self.success = False
        self.actions = self.steps = 0
        self.reward = 0.0
        self._env, self._job = env, job
        self._tally = Tally(env_limit=info.get("step_limit"))
        self._error: Exception | None = None
        self._stall_limit = stall_limit
        self._rejections: set[int] = set()
        self._stalled = 0

    def run(self, plan: Sequence[str]) -> tuple[Step, ...]:
        """Run a plan until it ends, an action is rejected or the episode ends."""
        steps = []
        for action in plan:
            try:
                steps.append(self._step(action))
            except BadOutput as error:
                self.ending, self._error = ERROR, BadOutput(f"{error} (After {action!r}.)")
            except Exception as error:
                error.add_note(f"The action was {action!r}.")
                self.ending, self._error = ERROR, error
            if self.ending or steps[-1].rejected:
                break
        return tuple(steps)

    def episode(self, decisions: Sequence[Decision], faults: tuple[Fault, ...] = ()) -> Episode:
        assert self.ending
        episode = Episode(
            id=self._job.task.id,
            category=self._job.task.category,
            seed=self._job.seed,
            task=self.task,
            success=self.success,
            steps=self.steps,
            reward=self.reward,
            ending=self.ending,
            metrics=self.metrics,
            faults=faults,
            opening=self.opening if self._job.trace else "",
            decisions=decisions,
            tally=self._tally,
        )
        return _broken(episode, self._error) if self._error else episode

    def _step(self, action: str) -> Step:
        self.observation, reward, terminated, truncated, info = self._env.step(action)
        rejected = str(info["rejected"]) if info["rejected"] else None
        step = Step(action=action, text=self.observation["text"], reward=reward, rejected=rejected)
        self.actions += 1
        self.steps += info["steps"]
        self.reward += step.reward
        self.success = bool(info["success"])
        self.metrics |= info["metrics"]
        self._count(step, info["steps"])
        self._stalled = self._stalled + 1 if self._is_futile(step) else 0
        if terminated or truncated:
            self.ending = info.get("ending") or ("success" if self.success else "game over")
        elif self._stalled >= self._stall_limit:
            self.ending = STALLED
        return step

    def _count(self, step: Step, cost: int) -> None:
        tally = self._tally
        tally.worst_step = min(tally.worst_step, step.reward / max(1, cost))
        if not step.rejected:
            tally.accepted += 1
        elif step.reward == 0:
            tally.free_steps += cost

    def _is_futile(self, step: Step) -> bool:
        """Rejected, and showing nothing new. An accepted action may be waiting, so it never is."""
        if not step.rejected or step.reward > 0:
            return False
        state = self.observation["state"] | {"steps": None}  # a counter moves on all the same
        shown = hash((json.dumps(state, sort_keys=True), step.text))
        seen = shown in self._rejections
        self._rejections.add(shown)
        return seen
