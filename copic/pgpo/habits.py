"""Guessing a model's next tokens from what it has written before.

A trained model writes much the same plan in every episode. One pass checks a whole guess, and only
tokens that the model then draws itself are kept, so guesses change the speed and nothing else.
"""

from collections.abc import Sequence

_CONTEXT = 5  # tokens
_LONGEST = 16
_REMEMBERED = 100_000


class Habits:
    def __init__(self) -> None:
        # What last followed each context, and whether it also did the time before.
        self._next: dict[tuple[int, ...], tuple[int, bool]] = {}

    def note(self, before: Sequence[int], token: int) -> None:
        if len(self._next) >= _REMEMBERED:
            self._next.clear()
        context = tuple(before[-_CONTEXT:])
        self._next[context] = token, context in self._next and self._next[context][0] == token

    def guess(self, before: Sequence[int]) -> list[int]:
        tokens, guessed = list(before[-_CONTEXT:]), list[int]()
        while len(guessed) < _LONGEST:
            token, again = self._next.get(tuple((tokens + guessed)[-_CONTEXT:]), (0, False))
            if not again:
                break
            guessed.append(token)
        return guessed
