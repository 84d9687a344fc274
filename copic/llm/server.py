"""The `openai:MODEL` planner, for any server that speaks the chat completions API."""

import logging
import os
import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import openai

from copic.core.config import PlannerConfig
from copic.core.errors import CoPiCError
from copic.llm.calls import Reply, Request, ServerFault
from copic.llm.completion import is_out_of_quota, read_completion

logger = logging.getLogger(__name__)

_ADVICE = {
    401: "Check OPENAI_API_KEY.",
    403: "Check OPENAI_API_KEY.",
    404: "Check the model's name and OPENAI_BASE_URL.",
    429: "The rate limit is used up.",
}
_GATEWAY_TIMEOUTS = (504, 524)  # the model may have gone on writing, at a price
_TOO_MANY = re.compile(
    r"too large|context (length|size|window)|valid range|at most|less than|exceed"
)
_LEAST_LIMIT = 1_024


@dataclass(frozen=True)
class _Dialect:
    """What this server has been found to take."""

    limit_name: str | None
    ceiling: int
    temperature: float | None


class ChatPlanner:
    billed = True

    def __init__(self, model: str, config: PlannerConfig) -> None:
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not self._key and not os.environ.get("OPENAI_BASE_URL"):
            raise CoPiCError("Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own.")
        self._model, self._config = model, config
        self._dialect = _Dialect("max_tokens", config.max_reply_tokens, config.temperature)

    def answer(self, request: Request) -> Reply:
        dialect = self._dialect
        request = replace(request, reply_limit=min(request.reply_limit, dialect.ceiling))
        try:
            return read_completion(self._within_deadline(request, dialect), request)
        except ServerFault as error:
            fault = error
        except openai.APIStatusError as error:
            fault = self._refusal(error, request, dialect)
        except (TimeoutError, openai.APIConnectionError) as error:
            fault = self._silence(error, request)
        # Some servers quote the key back, so the first error is not chained either.
        said = fault.message.replace(self._key, "***") if self._key else fault.message
        raise replace(fault, message=" ".join(f"The planner's server {said}".split())[:500])

    def _within_deadline(self, request: Request, dialect: _Dialect) -> str:
        """The SDK's timeout is for each read, so keep-alive bytes would put it off for ever."""
        # `n` is never sent: many servers refuse it, and one reply holds all the programs.
        options: dict[str, Any] = dict(self._config.options)
        if dialect.limit_name:
            options[dialect.limit_name] = request.reply_limit
        if dialect.temperature is not None:
            options["temperature"] = dialect.temperature
        timeout, body = self._config.timeout, Future[str]()
        client = openai.OpenAI(
            api_key=self._key or "none", max_retries=0, timeout=openai.Timeout(timeout, connect=10)
        )

        def send() -> None:
            try:
                response = client.chat.completions.with_raw_response.create(
                    model=self._model,
                    messages=[{"role": "user", "content": request.prompt}],
                    extra_body=options,
                )
                body.set_result(response.text)
            except Exception as error:
                body.set_exception(error)

        with client:
            if request.halted.is_set():
                raise ServerFault("was not asked, as the evaluation was stopped.")
            deadline = time.monotonic() + timeout
            threading.Thread(target=send, daemon=True).start()
            while not wait([body], 0.1).done:
                if time.monotonic() > deadline or request.halted.is_set():
                    raise TimeoutError
            return body.result()

    def _silence(self, error: Exception, request: Request) -> ServerFault:
        cause = error.__cause__ or error
        if type(cause).__name__.startswith(("Connect", "Unsupported", "Proxy")):
            return ServerFault(f"cannot be reached: {cause}. Check OPENAI_BASE_URL.", passing=True)
        counted = f"It may bill for that, so {request.at_most.tokens:,} tokens are counted."
        if isinstance(error, TimeoutError | openai.APITimeoutError):
            late = f"did not answer within the {self._config.timeout:g} s of planner.timeout."
            return ServerFault(f"{late} {counted} Raise it for a slow model.", request.at_most)
        return ServerFault(f"dropped the connection: {cause} {counted}", request.at_most, True)

    def _refusal(
        self, error: openai.APIStatusError, request: Request, dialect: _Dialect
    ) -> ServerFault:
        status, said = error.status_code, f"It said: {error.body}"
        if is_out_of_quota(error.body):
            return ServerFault(f"answered {status}. The account's quota is used up. {said}")
        # A cap on tokens a minute counts the reply's limit, and waiting never gets past it.
        is_ours = status in (400, 402, 413, 422) or (status == 429 and "too large" in error.message)
        adapted = is_ours and _adapt(dialect, request, error.message)
        if adapted:
            self._dialect = adapted
        return ServerFault(
            f"answered {status}. {_ADVICE.get(status, '')} {said}",
            usage=request.at_most if status in _GATEWAY_TIMEOUTS else None,
            passing=status in (408, 409, 429) or status >= 500,
            wait=_retry_after(error.response.headers),
            adapted=bool(adapted),
        )


def _adapt(dialect: _Dialect, request: Request, complaint: str) -> _Dialect | None:
    """Give way on whichever of our own options the server's refusal names."""
    name, limit = dialect.limit_name, request.reply_limit
    if dialect.temperature is not None and "temperature" in complaint:
        logger.warning("The planner's server refuses 'temperature'; going on without.")
        return replace(dialect, temperature=None)
    if name is None:
        return None
    too_many = _TOO_MANY.search(complaint) or re.search(rf"\b{limit}\b", complaint)
    if too_many and limit >= 2 * _LEAST_LIMIT:
        return replace(dialect, ceiling=limit // 2)
    if name == "max_tokens" and name in complaint:
        return replace(dialect, limit_name="max_completion_tokens")
    if name in complaint:
        logger.warning("The planner's server takes no limit on replies; going on without.")
        return replace(dialect, limit_name=None)
    return None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0.0, float(headers[name]) * seconds)
    return None
