"""The kinds of selector. Any name that is not in the table is a language model's."""

import pkgutil

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.errors import CoPiCError
from copic.play.contracts import Selector

SELECTORS = {
    "random": "copic.selectors.chance:Chance",
    "judge": "copic.selectors.judge:Judge",
}
TRAINED, UNTRAINED = "trained", "untrained"  # a run's own selector, and the same before training


def is_language_model(name: str | None) -> bool:
    return name not in SELECTORS


def make_selector(domain: Domain, config: Config) -> Selector:
    name = config.selector.name
    if name in (TRAINED, UNTRAINED):
        raise CoPiCError(
            f"The selector '{name}' needs a run to take it from, and is for evaluation."
        )
    home = SELECTORS.get(name or "", "copic.selectors.language.learner:LanguageSelector")
    selector: Selector = pkgutil.resolve_name(home)(domain, config)
    return selector
