"""Reading what a chat completions server sends back. Servers differ, so little is required."""

import json
import math
import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError

from copic.core.prompts import estimate_tokens
from copic.llm.calls import Reply, Request, ServerFault, Usage

# A tokenizer cuts text into about these pieces first, and no token spans two of them.
_PIECE = re.compile(r"[^\n\w]?[^\W\d]+|\d{1,3}| ?[^\s\w]+\n*|\s+")


class _Part(BaseModel):
    type: Any = "text"
    text: Any = ""


class _Message(BaseModel):
    content: Any = None
    refusal: Any = None
    reasoning: Any = None
    reasoning_content: Any = None

    @property
    def text(self) -> str:
        """Content may be a list of parts, among which is the reasoning."""
        content = self.content or ""
        parts = content if isinstance(content, list) else [content]
        each = (_Part.model_validate(p) if isinstance(p, dict) else _Part(text=p) for p in parts)
        text = "".join(
            str(part.text) for part in each if part.type in ("text", "output_text", None)
        )
        return text.encode(errors="replace").decode()  # a cut can split a surrogate pair


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


def _count(value: object) -> int | None:
    """A count that makes no sense is no reason to lose the reply."""
    return math.ceil(value) if isinstance(value, int | float) and 0 <= value < 1e12 else None


_Count = Annotated[int | None, BeforeValidator(_count)]


class _Counts(BaseModel):
    prompt_tokens: _Count = None
    completion_tokens: _Count = None
    total_tokens: _Count = None


class _Completion(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Counts | None = None
    error: Any = None


def read_completion(body: str, request: Request) -> Reply:
    """Raises `ServerFault` with the end of a sentence that starts "The planner's server"."""
    try:
        completion = _Completion.model_validate(json.loads(body))
    except (ValueError, ValidationError):
        billed = request.at_most if "choices" in body else None
        raise ServerFault(f"sent no completion, but: {body}", billed) from None
    choice = completion.choices[0] if completion.choices else _Choice()
    message, finish = choice.message or _Message(), (choice.finish_reason or "").lower()
    usage = _usage(completion.usage or _Counts(), request, message, finish)
    if (error := completion.error or choice.error) or finish == "error":
        billed = usage if completion.usage or completion.choices else None
        said = error or "finish_reason is 'error'"
        raise ServerFault(f"reported a failure: {said}.", billed, not is_out_of_quota(said))
    if not completion.choices:
        raise ServerFault(f"sent no completion, but: {body}", usage if completion.usage else None)
    if finish == "content_filter" or (message.refusal and not message.text):
        raise ServerFault(f"withheld the reply: {message.refusal or 'content_filter'}.", usage)
    if not usage.estimated and _was_cut(request.prompt, usage.prompt_tokens):
        raise ServerFault(
            f"read only {usage.prompt_tokens:,} tokens of a prompt of about "
            f"{estimate_tokens(request.prompt):,}: it cuts prompts to its context. Raise that "
            "(in Ollama, with OLLAMA_CONTEXT_LENGTH) and try again.",
            usage,
        )
    return Reply(text=message.text, usage=usage)


def is_out_of_quota(error: object) -> bool:
    return "insufficient_quota" in str(error)


def _usage(counts: _Counts, request: Request, message: _Message, finish: str) -> Usage:
    cut_off = finish in ("length", "max_tokens", "model_length")
    prompt = counts.prompt_tokens or estimate_tokens(request.prompt)
    # Some servers count reasoning in the total alone.
    reply = max(counts.completion_tokens or 0, (counts.total_tokens or 0) - prompt)
    estimated = not (counts.prompt_tokens and reply)
    if not reply:
        written = f"{message.reasoning or message.reasoning_content or ''}{message.text}"
        reply = request.reply_limit if cut_off else estimate_tokens(written)
    return Usage(prompt_tokens=prompt, reply_tokens=reply, estimated=estimated, cut_off=cut_off)


def _was_cut(prompt: str, read: int) -> bool:
    """Whether the server read fewer tokens than any tokenizer would make of the prompt."""
    pieces, estimate = len(_PIECE.findall(prompt)), estimate_tokens(prompt)
    fills_a_context = read > 2_000 and abs(read - 1024 * round(read / 1024)) <= 4
    if fills_a_context:
        return read < max(pieces, 0.8 * estimate)
    return 1_000 < read < 0.6 * min(pieces, estimate)
