"""Which moves of an episode are taught, and what each pair of an iteration weighs."""

from copic.core.config import PGPOConfig
from copic.core.records import Episode
from copic.pgpo.chat import Chat, Example
from copic.pgpo.exploration import Found
from copic.pgpo.loss import Comparison
from copic.pgpo.pairs import Pair, by_loser, worked_out_alike
from copic.pgpo.shapes import shared_start
from copic.play.episode import turns_of


def taught(chat: Chat, episode: Episode, start: int = 0, stop: int | None = None) -> Example:
    """Up to the move `stop`. Those before `start` are read, and not taught."""
    example = chat.example(turns_of(episode)[stop or -1])
    return Example(example.tokens, example.replies[start:])


def comparisons(found: Found, chat: Chat, config: PGPOConfig) -> list[list[Comparison]]:
    """A list for each losing game, so weighted that their mean is the sum of each set's mean.

    A game's recovery and corrections count together as one member of their set.
    """
    mended = found.recoveries + found.corrections
    sets = [
        (found.driven, len(found.driven), config.sft_weight),
        (found.following, len(found.following), 0.0),
        (mended, len(by_loser(mended)), config.sft_weight),
    ]
    weights = {id(pair): (size, imitation) for pairs, size, imitation in sets for pair in pairs}
    games = by_loser(pair for pairs, _, _ in sets for pair in pairs)

    def compared(pair: Pair) -> Comparison:
        size, imitation = weights[id(pair)]
        stop = pair.stop or (None if config.whole_losers else pair.brief_loser())
        winner = taught(chat, pair.winner, pair.start, pair.stop)
        loser = taught(chat, pair.loser, pair.start, stop)
        if not (config.whole_losers or worked_out_alike(pair.winner, pair.loser)):
            loser = _up_to_its_slip(loser, winner)
        return Comparison(
            winner=winner,
            loser=loser,
            preference=len(games) / size,
            imitation=len(games) / size * imitation,
        )

    return [list(map(compared, pairs)) for pairs in games]


def _up_to_its_slip(loser: Example, winner: Example) -> Example:
    """What follows a slip in the working may follow from it rightly, and is not held against it."""
    own, right = ([each.tokens[n] for n in each.replies[0]] for each in (loser, winner))
    reply = loser.replies[0][: shared_start(own, right) + 1]
    return Example(loser.tokens[: reply.stop], [reply])
