"""Playing one episode: propose, select, run the plan, and again."""

import json
import math
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

import gymnasium as gym

from copic.config import Config
from copic.domain import Domain, Json, Observation, Task
from copic.records import (
    ABSTAINED,
    NO_ROOM,
    STALLED,
    Candidate,
    Decision,
    Episode,
    Fault,
    Pool,
    Step,
    derive_seed,
)
from copic.sandbox import Sandbox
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
    env: gym.Env[Observation, str], job: Job, actor: Actor, config: Config
) -> Episode:
    game = _Game(env, job, config.stall_limit)
    decisions = []
    past: tuple[tuple[str, Step], ...] = ()
    while game.ending is None:
        state = game.observation["state"]
        turn = Turn(job.task.category, game.task, state, past, job.notes, game.opening)
        if len(past) < len(job.script):
            move: Move | None = job.script[len(past)]
        else:
            seed = derive_seed(job.seed, job.draw, len(past))
            move = actor.act(replace(turn, temperature=job.temperature, seed=seed))
        if move is None:
            game.ending = NO_ROOM
            break
        steps = game.run([move.action])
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


class _Game:
    """An env during one episode, with the running totals."""

    def __init__(self, env: gym.Env[Observation, str], job: Job, stall_limit: int) -> None:
        self.observation, info = env.reset(seed=job.seed, options={"task": job.task})
        self.task, self.opening = self.observation["task"], self.observation["text"]
        self.metrics: dict[str, float] = dict(info.get("metrics", {}))
        self.ending: str | None = None
        self.success = False
        self.actions = self.steps = 0
        self.reward = 0.0
        self._env, self._job = env, job
        self._stall_limit = stall_limit
        self._seen: set[int] = set()
        self._stalled = 0

    def run(self, plan: Sequence[str]) -> tuple[Step, ...]:
        """Run a plan until it ends, an action is rejected or the episode ends."""
        steps = []
        for action in plan:
            steps.append(self._step(action))
            if self.ending or steps[-1].rejected:
                break
        return tuple(steps)

    def episode(self, decisions: Sequence[Decision], faults: tuple[Fault, ...] = ()) -> Episode:
        assert self.ending
        return Episode(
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
        )

    def _step(self, action: str) -> Step:
        try:
            self.observation, reward, terminated, truncated, info = self._env.step(action)
        except Exception as error:
            error.add_note(f"The action was {action!r}.")
            raise
        self.actions += 1
        self.steps += info["steps"]
        self.reward += float(reward)
        self.success = bool(info["success"])
        self.metrics |= info["metrics"]
        self._stalled = 0 if self._is_new() or float(reward) > 0 else self._stalled + 1
        if terminated or truncated:
            self.ending = info.get("ending") or ("success" if self.success else "game over")
        elif self._stalled >= self._stall_limit:
            self.ending = STALLED
        rejected = str(info["rejected"]) if info["rejected"] else None
        return Step(action=action, text=self.observation["text"], reward=reward, rejected=rejected)

    def _is_new(self) -> bool:
        # A step counter moves on even when nothing else does.
        state = self.observation["state"] | {"steps": None}
        situation = hash((json.dumps(state, sort_keys=True), self.observation["text"]))
        new = situation not in self._seen
        self._seen.add(situation)
        return new
