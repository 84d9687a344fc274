"""The stages of PGPO. Each skips what the run has already done."""

import json
import logging
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from copic.core.bars import tracked
from copic.core.env import Json
from copic.core.errors import CoPiCError, for_each
from copic.core.files import read_record, read_text, write_atomically, write_records
from copic.core.records import Episode, derive_seed
from copic.core.results import Score
from copic.core.tasks import VALIDATION, evaluation_tasks, grouped
from copic.core.wording import counted
from copic.llm.calls import Planner
from copic.llm.client import LLM
from copic.models import model_name, precision_for
from copic.pgpo.actor import ModelActor
from copic.pgpo.distilling import distil, planner_for, read_plan, with_plan
from copic.pgpo.experts import Expert, expert_episodes, recovers
from copic.pgpo.exploration import Exploration, Found
from copic.pgpo.fitting import CHECKPOINT, LOSSES, Schedule, fit
from copic.pgpo.frame import Frame
from copic.pgpo.head_start import copy_sft, twin_of
from copic.pgpo.layout import EXPERTS, FRAME, MODEL, VALIDATED, plan_file, stage_name, weights_file
from copic.pgpo.loss import Imitation, Lesson, Preference
from copic.pgpo.pairs import Pairing
from copic.pgpo.plans import Plan
from copic.pgpo.player import for_rollouts
from copic.pgpo.rollouts import Rollouts
from copic.pgpo.teaching import comparisons, taught
from copic.pgpo.weights import Backbone
from copic.play.workers.crew import Workers
from copic.runs.formats import Manifest
from copic.runs.in_force import InForce
from copic.runs.run import Run, read_episodes
from copic.runs.trust import require_consent
from copic.runs.writing import OpenRun, open_run

logger = logging.getLogger(__name__)


@contextmanager
def start_stages(
    in_force: InForce, out: Path, resume: bool, bars: bool, earlier: Sequence[Path]
) -> Iterator["Stages"]:
    """All input is checked, and the expert has played, before the run folder is touched."""
    domain, config = in_force.domain, in_force.training(out, resume)
    if config.tsl or config.baseline or config.programs:
        raise CoPiCError("PGPO takes no tsl, baseline or programs. Give programs as the expert.")
    planner = planner_for(domain, config)
    name = model_name(config.pgpo.model, config.pgpo.device)
    precision = precision_for(config.pgpo.precision, config.pgpo.device)
    config = config.updated({"pgpo": {"model": name, "precision": precision}})
    frame = read_record(out / FRAME, Frame) if (out / FRAME).exists() else None
    backbone = Backbone(name, domain, for_rollouts(config), frame)
    actor = backbone.actor()
    logger.info("Model: %s, in %s.", name, precision)
    if Run.exists(out):
        iterates = Run(out).progress.validated < config.pgpo.iterations
        if not (out / EXPERTS).exists() or (iterates and recovers(config.pgpo)):
            require_consent(Run(out), "--expert", config.pgpo.expert, in_force.asked.pgpo.expert)
    experts, begun = [], (out / EXPERTS).exists()
    twin = None if begun else twin_of(domain.name, config, earlier)
    if not (begun or twin):
        experts = actor.within_reach(expert_episodes(domain, config, bars))
        if config.pgpo.recoveries and not recovers(config.pgpo):
            logger.info("A file cannot take a game over, so it will recover and correct none.")
    del actor  # its memory
    with (
        Workers(domain, backbone.config, bars) as workers,
        open_run(out, Manifest.of(domain, config, in_force.method), resume) as run,
    ):
        write_atomically(out / FRAME, backbone.chat.frame.model_dump_json(indent=2) + "\n")
        if twin:
            copy_sft(twin, out)
        if experts:
            write_records(out / EXPERTS, experts)
        if run.progress.validated < config.pgpo.iterations:
            run.progress.finished = False  # it may have been, with fewer iterations
        yield Stages(run, backbone, workers, planner, bars)


class Stages:
    def __init__(
        self,
        run: OpenRun,
        backbone: Backbone,
        workers: Workers,
        planner: Planner | None,
        bars: bool,
    ) -> None:
        self.run, self._backbone, self._workers = run, backbone, workers
        self._llm = planner and LLM(planner, run.manifest.config.planner, run.ledger)
        self._bars = bars
        self._domain, self._config = backbone.domain, run.manifest.config
        self._experts = read_episodes(run.folder / EXPERTS)
        self._facts: Json = {}  # about the iteration in progress, for its line of the metrics
        self.iterations = range(run.progress.validated + 1, self._config.pgpo.iterations + 1)

    def distil(self) -> None:
        """Put each category's plan, bound to the task, at the start of every expert trajectory."""
        plans: dict[str, Plan] = {}

        def plan(category: str) -> None:
            path = plan_file(self.run, category)
            if not path.exists():
                assert self._llm
                written = distil(self._domain, self.run, self._llm, by_category[category])
                write_atomically(path, f"{written}\n")
            plans[category] = read_plan(path, self._config)

        if self._llm:
            by_category = grouped(self._experts)
            for_each(by_category, plan)
            planned = [with_plan(e, plans[e.category], self._working(e)) for e in self._experts]
            self._experts = self._backbone.actor().within_reach(planned)

    def imitate(self) -> None:
        """SFT, which is iteration 0."""
        config = self._config.pgpo
        if not weights_file(self.run, 0).exists():
            lessons = self._imitations(self._experts)
            schedule = self._schedule(0, config.sft_epochs, config.sft_batch)
            likelihood = self._backbone.trainable(None)
            fit(likelihood, lessons, schedule, weights_file(self.run, 0), self._title("SFT"))
        self._facts = {"trajectories": len(self._experts)}

    def explore(self, iteration: int) -> Found:
        """Each iteration goes on through the expert's tasks from where the last one stopped."""
        run, config = self.run, self._config
        start = sum(entry.get("explored", 0) for entry in run.metrics()) % len(self._experts)
        tasks = {task.id: task for task in self._domain.tasks("train")}
        explorer = partial(self._actor, exploring=True)
        rollouts = Rollouts(run, iteration, self._workers, tasks, explorer)
        expert = Expert(self._domain, config, self._bars) if recovers(config.pgpo) else None
        exploration = Exploration(run.manifest, rollouts, expert)
        # Shuffled, or the first waves would have as much of a rare category as of a common one.
        rng = random.Random(derive_seed(config.seed, "exploration"))
        experts = rng.sample(self._experts, len(self._experts))
        found = exploration.explore(experts[start:] + experts[:start])
        self._facts = found.metrics()
        logger.info(
            "Iteration %d: %s from %s of %s.",
            iteration,
            counted(found.pairs, "pair"),
            counted(found.rollouts, "rollout"),
            counted(found.tasks, "task"),
        )
        return found

    def prefer(self, iteration: int, found: Found) -> None:
        """The combined loss, with the previous iterate as the reference."""
        out = weights_file(self.run, iteration)
        if out.exists():
            return
        config = self._config.pgpo
        likelihood = self._backbone.trainable(weights_file(self.run, iteration - 1))
        beta, groups = config.betas[:iteration][-1], comparisons(found, self._backbone.chat, config)
        lessons: list[Lesson] = [
            Preference.against(likelihood, group, beta)
            for group in tracked(groups, self._title("The reference"))
        ]
        if config.rehearsal:
            rng = random.Random(derive_seed(self._config.seed, "rehearsal", iteration))
            lessons += self._imitations(rng.choices(self._experts, k=len(groups)))
        schedule = self._schedule(iteration, config.epochs, config.batch)
        fit(likelihood, lessons, schedule, out, self._title(f"Iteration {iteration}"))

    def validate(self, iteration: int) -> None:
        """The agent is the iterate that does best on the validation tasks; on a tie, the first."""
        config, run, folder = self._config, self.run, self.run.iteration_folder(iteration)
        (folder / CHECKPOINT).unlink(missing_ok=True)
        tasks = evaluation_tasks(self._domain, config, VALIDATION, 0, config.pgpo.validation_tasks)
        if not (folder / VALIDATED).exists():
            played = self._actor(iteration).attempt(self._workers, tasks, 0)
            write_records(folder / VALIDATED, played)
        episodes = read_episodes(folder / VALIDATED)
        best = read_episodes(run.iteration_folder(run.progress.best) / VALIDATED)
        if self._merit(episodes) > self._merit(best):
            run.progress.best = iteration
        run.progress.validated = iteration
        score = Score.of(episodes)
        losses = json.loads(read_text(folder / LOSSES))
        entry = {"kind": "iteration", "iteration": iteration} | self._facts
        run.commit(entry | score.model_dump() | {"losses": losses})
        logger.info("After %s, on validation tasks: %s.", stage_name(iteration), score.words())

    def finish(self) -> None:
        run = self.run
        if not run.progress.finished:
            self._backbone.export(weights_file(run, run.progress.best), run.folder / MODEL)
            run.progress.finished = True
            run.commit()

    def _imitations(self, experts: Sequence[Episode]) -> list[Imitation]:
        return [Imitation(taught(self._backbone.chat, expert)) for expert in experts]

    def _working(self, expert: Episode) -> str:
        if not self._config.pgpo.working:
            return ""
        return self._domain.working(expert.task, [step.action for step in expert.trail]).strip()

    def _merit(self, episodes: Sequence[Episode]) -> tuple[float, float]:
        """Not the reward: where steps cost, that would favour a model that loses quickly."""
        score = Score.of(episodes)
        return round(Pairing.of(self.run.manifest).reward(episodes), 9), -score.mean_steps

    def _actor(self, iteration: int, exploring: bool = False) -> ModelActor:
        return self._backbone.actor(weights_file(self.run, iteration), exploring)

    def _schedule(self, iteration: int, epochs: int, batch: int) -> Schedule:
        config, seed = self._config.pgpo, derive_seed(self._config.seed, "order", iteration)
        return Schedule(epochs, batch, config.rate(iteration), seed)

    def _title(self, title: str) -> str | None:
        return title if self._bars else None
