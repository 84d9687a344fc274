"""Expert trajectories: played by a CoPiC agent with no LLM call, or read from the user's file."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, NonNegativeInt

from copic.core.config import Config, PGPOConfig
from copic.core.domain import Domain, Task
from copic.core.errors import CoPiCError, explain
from copic.core.files import read_text
from copic.core.records import Episode, derive_seed
from copic.core.tasks import grouped, in_turn, training_tasks
from copic.play.contracts import Job, Move
from copic.play.workers.crew import Workers
from copic.runs.formats import TSL
from copic.runs.in_force import MACHINE, InForce
from copic.runs.run import Run
from copic.selectors.player import ProgramPlayer

logger = logging.getLogger(__name__)

_TRAJECTORIES = 600  # from a CoPiC agent, unless the config says how many


def expert_episodes(domain: Domain, config: Config, bars: bool) -> list[Episode]:
    """Won episodes on training tasks. None is on a validation task."""
    source = config.pgpo.expert
    if not (source or domain.bundle):
        raise CoPiCError(f"{domain.name} has no bundled programs. Name an --expert.")
    if source and not source.is_dir():
        experts = _from_file(domain, config, source, bars)
    else:
        experts = _from_agent(domain, config, bars)
    if not experts:
        raise CoPiCError("The expert won no training task, so there is nothing to learn from.")
    return experts


class Expert:
    """A CoPiC agent. Unlike a file of trajectories, it can go on from any state."""

    def __init__(self, domain: Domain, config: Config, bars: bool) -> None:
        # It plays by the model's rules, whatever it was trained with.
        self.step_limit, source = config.step_limit(domain), config.pgpo.expert
        rules = {"max_steps": self.step_limit, "stall_limit": config.stall_limit}
        here = Config.layered(config.model_dump(include=MACHINE), rules)
        if source and Run.exists(source):
            run = Run(source)
            self.player = ProgramPlayer.of_run(domain, InForce(domain, here).playing(run), run)
        else:
            self.player = ProgramPlayer.of_programs(domain, config.updated({"programs": source}))
        if TSL in self.player.caveats:
            raise CoPiCError(f"{source} learned on the held-out tasks, so it cannot be the expert.")
        self._bars = bars

    def workers(self) -> Workers:
        return Workers(self.player.domain, self.player.config, self._bars)

    def take_over(self, jobs: Sequence[Job]) -> list[Episode]:
        """Play each game on from the end of its job's script."""
        episodes: dict[int, Episode] = {}
        with self.workers() as workers:
            for category in grouped(job.task for job in jobs):
                pool, selector = self.player.pool(category), self.player.selector(category)
                numbers = [n for n, job in enumerate(jobs) if job.task.category == category]
                its = [replace(jobs[n], pool=pool, stall_limit=None) for n in numbers]
                episodes |= zip(numbers, workers.play(its, selector, "Recovering"), strict=True)
        return [episodes[n] for n in range(len(jobs))]


def recovers(config: PGPOConfig) -> bool:
    """Whether recoveries or corrections are asked for, of an expert that is no file."""
    asked = config.recoveries or config.corrections > 0
    return asked and not (config.expert and config.expert.is_file())


def _from_agent(domain: Domain, config: Config, bars: bool) -> list[Episode]:
    """Every task with one seed, then with the next. A game that is no new one is left out."""
    expert = Expert(domain, config, bars)
    player = expert.player
    every = in_turn(tasks.training for tasks in training_tasks(domain, config).values())
    player.label(list(grouped(every)))  # finds a missing pool before anything is played
    wanted, games = config.pgpo.trajectories or _TRAJECTORIES, dict[object, Episode]()
    with expert.workers() as workers:
        for number in range(config.pgpo.seeds):
            waiting, seed = every, derive_seed(config.seed, number) if number else config.seed
            while waiting and (missing := wanted - len(games)):
                tasks, waiting = waiting[:missing], waiting[missing:]
                played = {e.id: e for e in player.attempt(workers, tasks, seed, trace=True)}
                for episode in (played[task.id] for task in tasks):
                    if _will_do(domain, episode):
                        games.setdefault((episode.id, episode.opening, *episode.trail), episode)
    return list(games.values())


def _will_do(domain: Domain, episode: Episode) -> bool:
    if episode.category in domain.open_ended:
        return bool(episode.trail) and not episode.given_up
    return episode.success


class _Message(BaseModel):
    role: Literal["system", "user", "assistant"]
    content: str


class _Line(BaseModel):
    id: str
    seed: NonNegativeInt | None = None
    messages: list[_Message]

    def said_by(self, role: str) -> list[str]:
        return [message.content.strip() for message in self.messages if message.role == role]


def _from_file(domain: Domain, config: Config, path: Path, bars: bool) -> list[Episode]:
    """Each line's actions are played again, so the model learns from what the env really shows."""
    lines, jobs = _jobs_in(path, domain, config)
    with Workers(domain, config, bars) as workers:
        episodes = workers.play(jobs, None, f"Checking {path.name}")
    differing = []
    for (number, line), job, episode in zip(lines.items(), jobs, episodes, strict=True):
        if not _will_do(domain, episode):
            raise CoPiCError(f"{path}, line {number}: {_failure(job.script, episode)}")
        shown = [text.strip() for text in (episode.opening, *(s.text for s in episode.trail))]
        if any(a != b for a, b in zip(line.said_by("user"), shown, strict=False)):
            differing.append(number)
    if differing:
        logger.warning(
            "%s: on %d lines, first on line %d, the env shows other text than the user messages. "
            "The model learns from the env's.",
            *(path, len(differing), differing[0]),
        )
    return episodes


def _jobs_in(path: Path, domain: Domain, config: Config) -> tuple[dict[int, _Line], list[Job]]:
    known: dict[str, Task] = {task.id: task for task in domain.tasks("train")}
    usable = {t.id for tasks in training_tasks(domain, config).values() for t in tasks.training}
    lines, jobs, left_out = {}, list[Job](), 0
    for number, text in enumerate(read_text(path).split("\n"), 1):
        if not text.strip() or len(jobs) == config.pgpo.trajectories:
            continue
        try:
            line = _Line.model_validate_json(text)
            actions = line.said_by("assistant")
            if line.id not in known:
                raise ValueError(f"{domain.name} has no training task with the id '{line.id}'")
            if not actions or any(len(action.splitlines()) != 1 for action in actions):
                raise ValueError("it needs assistant messages, each with one action on one line")
        except ValueError as error:
            raise CoPiCError(f"{path}, line {number}: {explain(error)}.") from None
        if line.id not in usable:
            left_out += 1
            continue
        seed = derive_seed(config.seed, line.id) if line.seed is None else line.seed
        lines[number] = line
        jobs.append(Job(known[line.id], None, seed, trace=True, script=tuple(map(Move, actions))))
    if left_out:
        logger.info(
            "%s: %d lines, on validation tasks or other categories, are left out.", path, left_out
        )
    return lines, jobs


def _failure(script: Sequence[Move], episode: Episode) -> str:
    played = f"played again, its {len(script)} actions do not win."
    if rejected := next((step for step in episode.trail if step.rejected), None):
        return f"{played} `{rejected.action}` was rejected: {rejected.rejected}"
    if len(episode.trail) < len(script):
        return f"{played} The episode ended after {len(episode.trail)}: {episode.ending}."
    return f"{played} Check the line's seed, and that it holds the last action."
