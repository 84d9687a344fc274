"""Testing zero-shot: no learning and, unless a baseline or the judge asks for one, no LLM call."""

from copic.core.config import Config
from copic.core.results import Result, Score
from copic.core.tasks import evaluation_tasks, grouped, split_name
from copic.play.player import Player
from copic.play.workers.crew import Workers


def evaluate(
    player: Player, config: Config, split: str | None, limit: int | None, seed: int, bars: bool
) -> Result:
    domain, split = player.domain, split or split_name(player.domain.test_split)
    tasks = evaluation_tasks(domain, config, split, seed, limit)
    categories = list(grouped(tasks))
    label = player.label(categories)  # which also finds a missing pool before anything is played
    with Workers(domain, config, bars) as workers:
        played = player.play(workers, tasks, seed)
    episodes = [episode for each in played.values() for episode in each.episodes]
    caveats = player.all_caveats
    if stopped := next((each.stopped for each in played.values() if each.stopped), None):
        if not episodes:
            raise stopped
        caveats += (f"cut short, with {len(episodes)} of {len(tasks)} tasks played: {stopped}",)
    return Result.of(
        episodes,
        sum(each.llm_tokens for each in played.values()),
        domain=domain.name,
        split=split,
        selector=label,
        caveats=caveats,
        open_ended=tuple(category for category in categories if category in domain.open_ended),
        categories={n: Score.of(e.episodes, e.llm_tokens) for n, e in played.items() if e.episodes},
    )
