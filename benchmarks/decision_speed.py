"""One decision among 16 plans: `features` against a language model, each on one core."""

import time
from itertools import islice

import typer

from copic import Config, load_domain
from copic.core.records import Candidate
from copic.models import CPU_MODEL, sharing_cores
from copic.play.contracts import Learner, Offer
from copic.selectors import make_selector


def main(model: str = CPU_MODEL, decisions: int = 12) -> None:
    domain, offers = load_domain("alfworld"), list[Offer]()
    env = domain.make_env()
    for task in islice(domain.tasks("valid_seen"), 0, None, 3):
        start, _ = env.reset(options={"task": task})
        places = start["state"]["receptacles"][-16:]
        plans = [
            Candidate(plan=(f"go to {p}",), programs=("p",), rank=n) for n, p in enumerate(places)
        ]
        if len(plans) == 16 and len(offers) <= decisions:
            offers.append(Offer(start["task"], start["state"], plans))
    seconds = []
    for name in ("features", model):
        learner = make_selector(domain, Config.layered({"selector": {"name": name}}))
        assert isinstance(learner, Learner)
        selector = learner.frozen()
        with sharing_cores(999):
            selector.choose(offers[0])
            began = time.process_time()
            for offer in offers[1:]:  # each is new to it
                selector.choose(offer)
        seconds.append((time.process_time() - began) / len(offers[1:]))
        print(f"{name}: {seconds[-1] * 1000:.2f} ms")
    print(f"features is {seconds[1] / seconds[0]:.0f} times as fast")


if __name__ == "__main__":
    typer.run(main)
