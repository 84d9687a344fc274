"""Making a value short enough for a prompt, while it still shows its shape."""

import json
from itertools import islice
from typing import Any

_ITEMS = (1_000, 200, 50, 20, 8, 3, 1)  # tried in turn, for each list


def short_json(value: Any, length: int = 6_000) -> str:
    """Long lists, dicts and strings keep their start, and say how much is left out."""
    text = json.dumps(value, ensure_ascii=False)
    for items in _ITEMS:
        if len(text) <= length:
            break
        text = json.dumps(_pruned(value, items, top=True), ensure_ascii=False)
    return short_text(text, length)


def short_text(text: str, length: int) -> str:
    """Without its middle, if it is too long."""
    return text if len(text) <= length else f"{text[: length // 2]} ... {text[-length // 2 :]}"


def _pruned(value: Any, items: int, top: bool = False) -> Any:
    if isinstance(value, str) and (left := len(value) - 40 * items) > 40:
        return f"{value[: 40 * items]}... {left} more characters"
    if isinstance(value, list) and (left := len(value) - items) > 1:
        return [*_pruned(value[:items], items), f"... {left} more items"]
    if isinstance(value, list):
        return [_pruned(item, items) for item in value]
    if isinstance(value, dict):
        count = max(4 * items, 100 if top else 0)  # keys are the shape, so more of them stay
        kept = {key: _pruned(item, items) for key, item in islice(value.items(), count)}
        return kept if len(value) <= count else kept | {"...": f"{len(value) - count} more keys"}
    return value
