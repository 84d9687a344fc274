"""The model's scores. One function gives them, with NumPy to play and with torch to learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from copic.play.contracts import Choice, Offer, Selector
from copic.play.decision import prior, sample
from copic.selectors.features.reading import PAIRS, PLAN_NUMBERS, read_plan, read_situation

WIDTH, EMBEDDINGS, STATE_NUMBERS = 64, 509, 64
CRITIC = "critic_"
CLIP = 5  # standard deviations


class Reading(NamedTuple):
    """One decision. Each of the last four has a row for each plan."""

    context: list[int]
    numbers: dict[str, float]
    words: NDArray[np.int32]
    marks: NDArray[np.int32]
    plan_numbers: NDArray[np.float32]
    priors: NDArray[np.float32]

    @classmethod
    def of(cls, offer: Offer) -> "Reading":
        read = [read_plan(each.plan, each.rank, each.programs) for each in offer.candidates]
        words, marks, numbers = zip(*read, strict=True)
        priors = [prior(candidate.rank) for candidate in offer.candidates]
        context, by_path = read_situation(offer.task, offer.state)
        rows = np.array(numbers, np.float32), np.array(priors, np.float32)
        return cls(context, by_path, _padded(words), _padded(marks), *rows)

    @property
    def plans(self) -> tuple[NDArray[Any], ...]:
        """What `corrections` reads of them."""
        return self.words, self.marks, self.plan_numbers


def corrections(
    weights: Mapping[str, Any],
    context: Any,
    numbers: Any,
    words: Any,
    marks: Any,
    plan_numbers: Any,
) -> Any:
    """What each plan's logit gains. The arguments may all have one more axis, for a batch.

    A table holds what each word of a plan is worth beside each word of the context. A network of
    two layers reads the state's numbers, and meets each plan in a dot product. Both start at zero.
    """
    pairs = context[..., None, :, None] * words[..., None, :] % PAIRS
    known = (weights["pairs"][pairs] * (pairs > 0)).sum((-2, -1))
    scene = _scene(weights, numbers)
    plans = ((plan_numbers - weights["plan_mean"]) * weights["plan_scale"]).clip(-CLIP, CLIP)
    plans = plans @ weights["plan"]
    for codes in (words, marks):
        plans = plans + (weights["words"][codes % EMBEDDINGS] * (codes > 0)[..., None]).sum(-2)
    return known + (plans * scene[..., None, :]).sum(-1)


def values(weights: Mapping[str, Any], numbers: Any) -> Any:
    """The critic's forecast. Only training needs it."""
    return _scene(weights, numbers, CRITIC) @ weights[f"{CRITIC}out"]


def _scene(weights: Mapping[str, Any], numbers: Any, whose: str = "") -> Any:
    state = ((numbers - weights["mean"]) * weights["scale"]).clip(-CLIP, CLIP)
    hidden = (state @ weights[f"{whose}state"] + weights[f"{whose}bias"]).clip(0)
    return (hidden @ weights[f"{whose}inner"] + weights[f"{whose}inner_bias"]).clip(-1, 1)


def new_weights(seed: int) -> dict[str, NDArray[np.float32]]:
    rng = np.random.default_rng(seed)
    weights = {
        "pairs": np.zeros(PAIRS),
        "plan": np.zeros((PLAN_NUMBERS, WIDTH)),
        "words": np.zeros((EMBEDDINGS, WIDTH)),
        f"{CRITIC}out": np.zeros(WIDTH),
        **{name: np.zeros(STATE_NUMBERS) for name in ("mean", "scale")},
        **{name: np.zeros(PLAN_NUMBERS) for name in ("plan_mean", "plan_scale")},
    }
    for whose in ("", CRITIC):
        weights[f"{whose}state"] = rng.normal(0, 0.5, (STATE_NUMBERS, WIDTH))
        weights[f"{whose}inner"] = rng.normal(0, WIDTH**-0.5, (WIDTH, WIDTH))
        weights |= {f"{whose}{name}": rng.normal(0, 0.2, WIDTH) for name in ("bias", "inner_bias")}
    return {name: each.astype(np.float32) for name, each in weights.items()}


def number_row(numbers: Mapping[str, float], paths: Sequence[str]) -> list[float]:
    return [numbers.get(path, 0.0) for path in paths] + [0.0] * (STATE_NUMBERS - len(paths))


@dataclass(frozen=True, eq=False)
class FeatureModel(Selector):
    weights: Mapping[str, NDArray[np.float32]]
    paths: Sequence[str]  # of the numbers that it reads

    in_workers = True

    def choose(self, offer: Offer) -> Choice:
        reading = Reading.of(offer)
        context, numbers = (
            np.array(reading.context),
            np.array(number_row(reading.numbers, self.paths)),
        )
        gains = corrections(self.weights, context, numbers, *reading.plans)
        return sample((reading.priors + gains).tolist(), offer, reading)


def _padded(rows: Sequence[Sequence[int]]) -> NDArray[np.int32]:
    width = max(1, *map(len, rows))
    return np.array([[*row, *[0] * (width - len(row))] for row in rows], np.int32)
