"""Asking a planner: within the budget, again after a passing fault, and never twice for a reply."""

import logging
import random
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from copic.core.config import PlannerConfig
from copic.core.errors import PlannerError
from copic.llm.budget import Budget
from copic.llm.calls import Call, Planner, Reply, Request, ServerFault, Unanswered, Usage
from copic.llm.ledger import Ledger
from copic.llm.replies import without_thinking

logger = logging.getLogger(__name__)

_LONGEST_WAIT = 60  # seconds


class LLM:
    """A planner with one budget. In a run, its `ledger` keeps every prompt, reply and token."""

    def __init__(
        self, planner: Planner, config: PlannerConfig, ledger: Ledger | None = None
    ) -> None:
        self.budget = Budget(config, ledger.tokens() if ledger else 0)
        self.failure: PlannerError | None = None  # the first that `say` met
        self._halted = threading.Event()
        self._planner, self._config, self._ledger = planner, config, ledger

    @contextmanager
    def session(self) -> Iterator[None]:
        """One evaluation: it has a whole budget, and no request outlasts it."""
        self.budget, self.failure = Budget(self._config), None
        try:
            yield
        finally:
            self._halted.set()
            self._halted = threading.Event()

    def code(self, call: Call, prompt: str, read: Callable[[str, bool], list[str]]) -> list[str]:
        """The blocks of code that `read` finds in the reply to a call of the run.

        A reply that never got to an answer is an error: asking for repairs would only repeat it.
        """
        assert self._ledger
        if reply := self._ledger.reply(call):
            self.budget.settle(0, self._ledger.count_once(call, reply))
        else:
            reply = self._obtain(call, prompt)
        blocks = read(reply.text, reply.usage.cut_off)
        answer = without_thinking(reply.text)
        # Cut off in its prose, it may still have been reasoning, and its code only a draft.
        partly = blocks and answer.count("```") % 2 and "repair" not in call.slot
        unanswered = (reply.usage.cut_off and not partly) or not answer.strip()
        if unanswered and not reply.usage.replayed:
            self._ledger.set_aside(call)
            raise self._why_no_answer(reply.usage)
        return blocks

    def say(self, prompt: str) -> str:
        """The answer to a question during an evaluation. Several threads may ask at once."""
        try:
            reply = self._obtain(None, prompt)
            answer = without_thinking(reply.text)
            if reply.usage.cut_off and not answer.strip():
                raise self._why_no_answer(reply.usage)
        except PlannerError as error:
            self.failure = self.failure or error
            raise
        return answer

    def _obtain(self, call: Call | None, prompt: str) -> Reply:
        # Not the SDK's retries: they are silent, uncounted, and blind to an error in a 200.
        retries, halted = 0, self._halted
        while not halted.is_set():
            try:
                with _finishing_first():
                    return self._attempt(call, prompt, halted)
            except ServerFault as fault:
                if fault.adapted:
                    continue
                if not fault.passing or retries == self._config.retries:
                    raise
                backoff = 2**retries * random.SystemRandom().uniform(0.4, 0.6)
                wait = min(_LONGEST_WAIT, backoff if fault.wait is None else fault.wait)
                retries += 1
                logger.warning(
                    "%s Retry %d of %d in %.0f s.", fault, retries, self._config.retries, wait
                )
                halted.wait(wait)
        raise PlannerError("The evaluation was stopped.")

    def _attempt(self, call: Call | None, prompt: str, halted: threading.Event) -> Reply:
        budget, ledger = self.budget, self._ledger
        request = Request(call, prompt, budget.reserve(prompt), halted)
        # Until a server says what it cost, a request counts in full, also after a kill.
        cost, longest = request.at_most if self._planner.billed else None, 0
        try:
            if call and ledger:
                ledger.begin(call, prompt, cost)
            reply = self._planner.answer(request)
            cost, longest = reply.usage, reply.usage.reply_tokens
            if call and ledger:
                ledger.save(call, reply)
            return reply
        except Unanswered:
            assert call
            assert ledger
            raise ledger.awaiting(call) from None
        except ServerFault as fault:
            cost = fault.usage
            if call and ledger:
                ledger.fail(call, cost)
            raise
        finally:
            budget.settle(request.at_most.tokens, cost.tokens if cost else 0, longest)

    def _why_no_answer(self, usage: Usage) -> PlannerError:
        config = self._config
        if not usage.cut_off:
            return PlannerError(
                f"The planner's reply is empty, after {usage.reply_tokens:,} tokens. The model may "
                "have refused, or ended within its reasoning. Try again, or name another."
            )
        cut = f"the reply was cut off at {usage.reply_tokens:,} tokens, before it held an answer"
        if config.token_budget - self.budget.spent < config.max_reply_tokens - usage.reply_tokens:
            return self.budget.exhausted(cut)
        return PlannerError(
            f"In the planner's last call {cut}. Reasoning counts too. Raise "
            f"planner.max_reply_tokens (now {config.max_reply_tokens:,}) or the server's own "
            "limit, or lower the reasoning effort in planner.options."
        )


@contextmanager
def _finishing_first() -> Iterator[None]:
    """Hold a first Ctrl-C back until the block is done: its reply is being paid for."""
    usual, pressed = signal.default_int_handler, threading.Event()
    if threading.current_thread() is not threading.main_thread() or (
        signal.getsignal(signal.SIGINT) is not usual
    ):
        yield
        return

    def hold(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, usual)
        logger.warning("Stopping once the planner's reply is saved. Ctrl-C again gives it up.")

    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if pressed.is_set():
            raise KeyboardInterrupt
