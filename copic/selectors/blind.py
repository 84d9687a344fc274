"""The two selectors that neither read nor learn."""

from copic.play.contracts import Choice, Offer, Selector
from copic.play.decision import draw


class _Blind(Selector):
    in_workers, alternatives = True, False


class Chance(_Blind):
    """Takes the first plan of a program drawn at random, in testing too."""

    label = "random"

    def choose(self, offer: Offer) -> Choice:
        return Choice(draw([len(candidate.programs) for candidate in offer.candidates], offer.seed))


class First(_Blind):
    """Takes the leading program's first plan, as every anchored selector does until it learns."""

    label = "first"

    def choose(self, offer: Offer) -> Choice:
        ranks = [candidate.rank for candidate in offer.candidates]
        return Choice(ranks.index(min(ranks)))
