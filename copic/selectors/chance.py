"""The selector `random`."""

from copic.play.contracts import Choice, Offer, Selector
from copic.play.decision import draw


class Chance(Selector):
    """Takes the plan of a program drawn at random, in testing too."""

    label = "random"
    in_workers = True

    def __getstate__(self) -> dict[str, object]:
        return {}  # it goes with every job, and needs neither the domain nor the config

    def choose(self, offer: Offer) -> Choice:
        return Choice(draw([len(candidate.programs) for candidate in offer.candidates], offer.seed))
