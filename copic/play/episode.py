"""Playing one episode: propose, select, run the plan, and again."""

import json
import traceback
from collections.abc import Sequence
from dataclasses import replace

import gymnasium as gym

from copic.core.config import Config
from copic.core.env import Json, Observation
from copic.core.errors import BadOutput, CoPiCError, Hung
from copic.core.records import (
    ABSTAINED,
    ERROR,
    NO_ROOM,
    STALLED,
    Candidate,
    Decision,
    Episode,
    Fault,
    Pick,
    Step,
    Tally,
    derive_seed,
)
from copic.play.contracts import Actor, Job, Move, Offer, Selector, Turn
from copic.play.decision import decide, log_probability, with_logits
from copic.play.screens import Camera
from copic.play.trace import Trace
from copic.sandbox.host import Sandbox, packed


def play(
    env: gym.Env[Observation, str], job: Job, selector: Selector | None, config: Config
) -> Episode:
    assert job.pool is not None
    game = _Game(env, job, config.stall_limit)
    sandboxes = [Sandbox(program, config.sandbox) for program in job.pool]
    trace = Trace()
    faults: dict[str, Fault] = {}
    replay, camera = (job.draw,) if job.draw else (), Camera(env, job.screens)
    for move in job.script:  # the programs go on from wherever these lead
        if game.ending is None:
            made = _only(game.observation["state"], move, game.run([move.action]))
            if job.trace:
                trace.add(made)
    while game.ending is None:
        seed = derive_seed(job.seed, game.actions, *replay)
        offer = Offer(game.task, game.observation["state"], (), job.temperature, seed)
        situation = packed(offer.task, offer.state, config.sandbox)
        decision, choice = decide(sandboxes, selector, offer, situation, config.sandbox.max_plans)
        faults = {fault.program: fault for fault in decision.faults} | faults
        if decision.choice is None:
            game.ending = ABSTAINED
        if choice and choice.memo is not None:
            chance = log_probability(choice, job.temperature)
            game.tally.picks.append(Pick(choice.memo, choice.candidate, chance, game.actions))
        screen = camera.screen()
        steps = game.run(decision.plan)
        if job.trace:
            seen = {"steps": steps, "screen": screen}
            trace.add(with_logits(decision, choice).model_copy(update=seen), len(situation))
    return game.episode(trace.decisions(), tuple(faults.values()))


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
            decisions.append(_only(state, move, steps))
    return game.episode(decisions)


def _only(state: Json, move: Move, steps: tuple[Step, ...]) -> Decision:
    """A move, as a decision with one candidate."""
    only = Candidate(plan=(move.action,), programs=())
    return Decision(state=state, candidates=(only,), choice=0, steps=steps, thought=move.thought)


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
        self.tally = Tally(env_limit=info.get("step_limit"))
        self._error: Exception | None = None
        self._stall_limit = min(stall_limit, job.stall_limit or stall_limit)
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
            tally=self.tally,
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
        tally = self.tally
        tally.worst_step = min(tally.worst_step, step.reward / max(1, cost))
        if self._job.temperature:
            tally.rewards.append(step.reward)
        if not step.rejected:
            tally.accepted += 1
        else:
            tally.rejected_steps += cost
            tally.rejected_costs += min(0.0, step.reward)

    def _is_futile(self, step: Step) -> bool:
        """Rejected, and showing nothing new. An accepted action may be waiting, so it never is."""
        if not step.rejected or step.reward > 0:
            return False
        state = self.observation["state"] | {"steps": None}  # a counter moves on all the same
        shown = hash((json.dumps(state, sort_keys=True), step.text))
        seen = shown in self._rejections
        self._rejections.add(shown)
        return seen
