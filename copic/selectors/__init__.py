"""The kinds of selector, made as `Kind(domain, config)`. Any other name is a language model's."""

import pkgutil

from copic.core.config import Config, SelectorConfig
from copic.core.domain import Domain
from copic.core.errors import CoPiCError
from copic.play.contracts import Learner, Selector
from copic.selectors.blind import First

SELECTORS = {
    "features": "copic.selectors.features.learner:Features",
    "first": "copic.selectors.blind:First",
    "random": "copic.selectors.blind:Chance",
    "judge": "copic.selectors.judge:Judge",
}
TRAINED, UNTRAINED = "trained", "untrained"  # a run's own selector, and the same before training


def is_language_model(name: str | None) -> bool:
    return name not in SELECTORS


def follows_leader(config: SelectorConfig) -> bool:
    """Whether, until it has learned, it plays just as the leading program does."""
    if is_language_model(config.name):
        return config.anchored
    kind = pkgutil.resolve_name(SELECTORS[str(config.name)])
    return kind is First or issubclass(kind, Learner)


def make_selector(domain: Domain, config: Config) -> Selector | Learner:
    name = config.selector.name
    if name in (TRAINED, UNTRAINED):
        raise CoPiCError(
            f"The selector '{name}' needs a run to take it from, and is for evaluation."
        )
    home = SELECTORS.get(name or "", "copic.selectors.language.learner:LanguageModel")
    selector: Selector | Learner = pkgutil.resolve_name(home)(domain, config)
    return selector
