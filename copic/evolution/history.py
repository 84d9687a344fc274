"""The history summary: what recent episodes tell the planner, the most useful part first."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from copic.core.env import task_text
from copic.core.prompts import estimate_tokens
from copic.core.records import Episode, Pool
from copic.core.results import Score, merit
from copic.core.shortening import short_text

_LISTED = 4  # kinds of error, and of rejected action


def summarise(episodes: Sequence[Episode], pool: Pool, tokens: int, actions: int) -> str:
    """Totals, errors and rejected actions, then the worst episodes, within the token budget.

    Room is kept for the best win, as an example of what works.
    """
    played = [episode for episode in episodes if not episode.error]
    if not played:
        return "No episode could be played."
    numbers = {program.name: number for number, program in enumerate(pool, 1)}
    ranked = sorted(played, key=merit)
    wins = [episode for episode in ranked if episode.success]
    example = [_story(wins[-1], numbers, "Best win", actions)] if wins else []
    if example and estimate_tokens(example[0]) > tokens // 3:
        example = []
    losses = (_story(e, numbers, "Lost", actions) for e in ranked if not e.success)
    slow_wins = (_story(e, numbers, "Slow win", actions) for e in wins[: len(wins) // 2])
    parts = chain([_totals(played)], _faults(played, numbers), _rejections(played))

    kept: list[str] = []
    room = tokens - sum(estimate_tokens(story) + 1 for story in example)
    # A few losses come first; then slow wins get their turn too.
    stories = chain(filter(None, [next(losses, None)]), *zip_longest(losses, slow_wins))
    for part in chain(parts, filter(None, stories)):
        if (cost := estimate_tokens(part) + 1) <= room:
            kept.append(part)
            room -= cost
    return "\n\n".join(kept + example)


def _totals(episodes: Sequence[Episode]) -> str:
    score = Score.of(episodes)
    endings = ", ".join(f"{ending} {count}" for ending, count in list(score.endings.items())[:8])
    metrics = "".join(f" Mean {name}: {value:.4g}." for name, value in score.metrics.items())
    return f"In all: {score}. Endings: {endings}.{metrics}"


def _faults(episodes: Sequence[Episode], numbers: dict[str, int]) -> Iterator[str]:
    faults = Counter(f for e in episodes for decision in e.decisions for f in decision.faults)
    for fault, count in faults.most_common(_LISTED):
        yield f"Program {numbers[fault.program]} failed {count} times with {fault}"


def _rejections(episodes: Sequence[Episode]) -> Iterator[str]:
    rejected = Counter(
        (step.action, step.rejected)
        for episode in episodes
        for step in episode.trail
        if step.rejected
    )
    for (action, reason), count in rejected.most_common(_LISTED):
        yield f"`{action}` was rejected {count} times: {_short(reason, 120)}"


def _story(episode: Episode, numbers: dict[str, int], label: str, actions: int) -> str:
    lines = []
    for decision in episode.decisions:
        if decision.choice is not None:
            chosen = decision.candidates[decision.choice]
            by = ",".join(str(numbers[name]) for name in chosen.programs)
            lines += [f"[{by}] {s.action} -> {_short(s.text, 150)}" for s in decision.steps]
    if len(lines) > actions + 1:
        head = actions * 5 // 12
        lines[head : head - actions] = [f"({len(lines) - actions} more actions)"]
    if not episode.success and episode.decisions:
        state = json.dumps(episode.decisions[-1].state, ensure_ascii=False)
        lines.append(f"The state at the last decision: {_short(state, 700)}")
    goal = _short(task_text(episode.task), 500)
    how = "" if episode.success else f" ({episode.ending})"
    return "\n".join([f"{label}{how}, {episode.steps} steps: {goal}", *lines])


def _short(text: str, length: int) -> str:
    return short_text(" ".join(text.split()), length)
