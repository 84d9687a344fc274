"""What the three searches share: a problem, its first program, a budget and a source of replies."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from copic import AwaitingReplies, Config, Domain, Episode, Task
from copic.core.records import Program, derive_seed
from copic.core.tasks import TrainingTasks, guarded_tasks
from copic.evolution.drafting import prompt_for
from copic.evolution.families import Family
from copic.evolution.history import History
from copic.llm.calls import Call
from copic.llm.client import LLM
from copic.llm.ledger import Ledger
from copic.llm.planners import choose_planner
from copic.play.contracts import Job
from copic.play.workers.crew import Workers

Done = TypeVar("Done")


class Point(NamedTuple):
    """A program that a search held to be its best, and the tokens spent by then."""

    tokens: int
    source: str


@dataclass
class Bench:
    domain: Domain
    config: Config  # with one category, the planner and the budget
    first: str
    folder: Path
    workers: Workers
    first_seen: dict[str, int] = field(default_factory=dict)  # the tokens spent before each program
    calls: int = 0

    def __post_init__(self) -> None:
        [(self.category, tasks)] = guarded_tasks(self.domain, self.config).items()
        self.tasks: TrainingTasks = tasks
        planner = choose_planner(self.domain, self.config)
        assert planner
        self._ledger = Ledger(self.folder / "replies")
        self._llm = LLM(planner, self.config.planner, self._ledger)

    @property
    def description(self) -> str:
        """The rules that CoPiC's prompts give, less what asks for style and for marks to tune."""
        family = Family(self.category, (self.category,), self.tasks)
        parts = prompt_for("rules", self.domain, self.config, family).split("\n\n")
        return "\n\n".join(part for part in parts if "# tune" not in part)

    def ask(self, prompt: str) -> str:
        """Raises `BudgetSpent`."""
        self.calls += 1
        call = Call(self.category, self.calls)
        return patiently(lambda: self._llm.code(call, prompt, lambda reply: [reply.text]))[0]

    def play(self, source: str, tasks: Sequence[Task]) -> list[Episode]:
        spent = (u.tokens for call, u in self._ledger.usages().items() if call.round <= self.calls)
        self.first_seen.setdefault(source, sum(spent))
        pool = (Program(name="program", source=source),)
        jobs = [Job(task, pool, derive_seed(task.id), trace=True) for task in tasks]
        return self.workers.play(jobs, None, "")

    def feedback(self, episodes: Sequence[Episode], tokens: int) -> str:
        """Both peers advise rich diagnostics, so they get the ones that CoPiC writes for itself."""
        config = self.config.evolution.model_copy(update={"history_tokens": tokens})
        return History(self.domain, config, ()).summary(episodes)

    def records(self, scored: Sequence[tuple[str, float]]) -> list[Point]:
        """Each program that beat all before it on the validation tasks."""
        points, best = [], -float("inf")
        for source, score in scored:
            if score > best:
                best = score
                points.append(Point(self.first_seen[source], source))
        return points


def patiently(work: Callable[[], Done]) -> Done:
    """With the manual planner, wait for the replies."""
    while True:
        try:
            return work()
        except AwaitingReplies as pause:
            print(pause, flush=True)
            while not all(reply.exists() for reply in pause.files.values()):
                time.sleep(1)
