"""The `openai:MODEL` planner, for any server that speaks the chat completions API."""

import logging
import os
import threading
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from copic.config import PlannerConfig
from copic.errors import CoPiCError
from copic.planner import Call, Reply, Usage, check_budget
from copic.planner.replies import without_thinking

logger = logging.getLogger(__name__)

_ADVICE = {
    401: "Check OPENAI_API_KEY.",
    403: "Check OPENAI_API_KEY.",
    404: "Check the model's name and OPENAI_BASE_URL.",
    429: "The rate limit or quota is used up; try again later.",
}


class ChatPlanner:
    def __init__(self, model: str, config: PlannerConfig) -> None:
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not self._key and not os.environ.get("OPENAI_BASE_URL"):
            raise CoPiCError("Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own.")
        self._model = model
        self._config = config
        # `n` is never sent: many servers refuse it, and one reply holds all the programs.
        self._options: dict[str, Any] = {"max_tokens": config.max_reply_tokens}
        if config.temperature is not None:
            self._options["temperature"] = config.temperature

    def answer(self, call: Call, prompt: str) -> Reply:
        return self.complete(prompt)

    def complete(self, prompt: str) -> Reply:
        completion = self._request(prompt)
        if not isinstance(completion, ChatCompletion) or not completion.choices:
            raise CoPiCError(self._safe(f"The planner's server sent no completion: {completion}"))
        choice = completion.choices[0]
        text = (choice.message and choice.message.content) or ""
        if not isinstance(text, str):
            raise CoPiCError(self._safe(f"The planner's server sent no text, but {text}"))
        text = text.encode(errors="replace").decode()  # a cut can split a surrogate pair
        counted = completion.usage
        if counted and counted.prompt_tokens and counted.completion_tokens is not None:
            usage = Usage(
                prompt_tokens=counted.prompt_tokens, reply_tokens=counted.completion_tokens
            )
        else:
            usage = Usage.estimate(prompt, text)
        cut_off = choice.finish_reason in ("length", "content_filter")
        return Reply(text=text, usage=usage.model_copy(update={"cut_off": cut_off}))

    def _request(self, prompt: str) -> object:
        config = self._config
        try:
            with openai.OpenAI(
                api_key=self._key or "none", max_retries=config.retries, timeout=config.timeout
            ) as client:
                return client.chat.completions.create(
                    model=self._model,
                    messages=[{"role": "user", "content": prompt}],
                    **self._options,
                )
        except openai.APIStatusError as error:
            if error.status_code in (400, 422) and self._give_way(error.message):
                return self._request(prompt)
            advice = _ADVICE.get(error.status_code, "")
            problem = f"answered {error.status_code}. {advice} It said: {error.body}"
        except openai.APIConnectionError as error:
            problem = f"cannot be reached: {error.__cause__ or error}. Check OPENAI_BASE_URL."
        except (openai.APIError, ValueError) as error:
            problem = f"sent something that is not a completion: {error}"
        raise CoPiCError(self._safe(f"The planner's server {problem}"))

    def _give_way(self, complaint: str) -> bool:
        """Stop sending an option that the server names in its refusal."""
        for option in self._options:
            if option in complaint:
                value = self._options.pop(option)
                if option == "max_tokens":
                    self._options["max_completion_tokens"] = value
                else:
                    logger.warning("The planner's server refuses '%s'; going on without.", option)
                return True
        return False

    def _safe(self, message: str) -> str:
        """One short line, without the key: some servers quote it back."""
        return " ".join((message.replace(self._key, "***") if self._key else message).split())[:500]


class MeteredChat:
    """For calls during an evaluation, which count against one budget."""

    def __init__(self, planner: ChatPlanner, config: PlannerConfig) -> None:
        self.tokens = 0
        self._planner, self._config = planner, config
        self._lock = threading.Lock()

    def ask(self, prompt: str) -> str:
        with self._lock:  # one call at a time, or several could pass the budget together
            check_budget(self._config, self.tokens, prompt)
            reply = self._planner.complete(prompt)
            self.tokens += reply.usage.tokens
        return without_thinking(reply.text)
