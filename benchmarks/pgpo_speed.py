"""The CPU time and memory of PGPO's training, beside the same loss on PEFT and torch as they come.

    python benchmarks/pgpo_speed.py [GAMES]

Each way trains SmolLM2-135M-Instruct on the same ALFWorld games, in a process of its own. A pair's
loser leaves the expert's way halfway through, and repeats a move until the cap of 20.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor
from torch.nn.functional import cross_entropy

from copic import Config, load_domain
from copic.models import CPU_MODEL, load_model
from copic.pgpo.chat import Example
from copic.pgpo.experts import expert_episodes
from copic.pgpo.loss import Comparison, Imitation, Preference
from copic.pgpo.weights import Backbone
from copic.play.episode import turns_of
from copic.runs.in_force import InForce

CAP = 20
WAYS = [("plain", "float32"), ("plain", "bfloat16"), ("ours", "bfloat16")]


class Plain:
    """A pass for each trajectory, under autocast."""

    def __init__(self, precision: str) -> None:
        lora = LoraConfig(r=16, lora_alpha=32, target_modules="all-linear")
        self._model = get_peft_model(load_model(CPU_MODEL, precision), lora).train()
        self._mixed = precision == "bfloat16"

    def __call__(self, *examples: Example) -> Tensor:
        return torch.stack([self._one(example) for example in examples])

    def _one(self, example: Example) -> Tensor:
        tokens, taught = torch.tensor(example.tokens), torch.tensor(example.taught)
        with torch.autocast("cpu", torch.bfloat16, enabled=self._mixed):
            logits = self._model(tokens[None], logits_to_keep=taught - 1, use_cache=False).logits[0]
        return -cross_entropy(logits.float(), tokens[taught], reduction="sum")


def backbone(precision: str) -> Backbone:
    config = Config(pgpo={"precision": precision, "device": "cpu"})
    return Backbone(CPU_MODEL, load_domain("alfworld"), config)


def pairs_of(games: int) -> list[tuple[Example, Example]]:
    domain, chat, pairs = load_domain("alfworld"), backbone("float32").chat, []
    config = InForce(domain, Config(max_steps=CAP, workers=1, pgpo={"trajectories": games})).fresh()
    for episode in expert_episodes(domain, config, bars=False):
        won = turns_of(episode)[-1]
        start = won.past[: len(won.past) // 2]
        lost = replace(won, past=start + start[-1:] * (CAP - len(start)))
        pairs.append((chat.example(won), chat.example(lost)))
    return pairs


def measure(way: str, precision: str, pairs: list[tuple[Example, Example]]) -> list[float]:
    """Seconds for a trajectory and for a pair, and the peak in gigabytes."""
    torch.set_num_threads(1)
    likelihood: Any = Plain(precision) if way == "plain" else backbone(precision).trainable(None)
    start = time.process_time()
    for winner, _ in pairs:
        Imitation(winner).loss(likelihood).backward()
    middle = time.process_time()
    for winner, loser in pairs:
        lesson = Preference.against(likelihood, [Comparison(winner, loser)], beta=0.1)
        lesson.loss(likelihood).backward()
    seconds = middle - start, time.process_time() - middle
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return [*(each / len(pairs) for each in seconds), peak]


def main(games: int = 3) -> None:
    pairs = pairs_of(games)
    print("tokens of each pair:", [(len(a.tokens), len(b.tokens)) for a, b in pairs])
    for way, precision in WAYS:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            sft, pair, peak = process.submit(measure, way, precision, pairs).result()
        print(f"{way}, {precision}: {sft:.2f} s a trajectory, {pair:.2f} s a pair, {peak:.1f} GB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
