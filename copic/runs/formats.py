"""What `run.json` and `progress.json` hold, and how earlier formats are read."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from copic.core.config import PRESETS, PUBLISHED_PAIRS, Config
from copic.core.domain import Domain
from copic.core.env import Json
from copic.core.errors import CoPiCError
from copic.core.files import read_record
from copic.core.records import FileName, Record
from copic.core.registry import is_registered, registered_domain
from copic.core.results import Score
from copic.core.wording import figure

FORMAT = 5
NO_GAIN, NOTHING_TO_WIN = "it stopped improving", "nothing is left to win"  # why evolution ends
TSL = "TSL: it learned on the held-out tasks"


class Manifest(Record):
    format: int = FORMAT
    method: str = "CoPiC"
    domain: str
    registered: bool  # whether that name finds the domain again
    config: Config
    caveat: str | None = None  # the domain's, so that the run can be shown without it
    open_ended: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, fields: Any) -> Any:
        """The margins of formats 1 to 4 were for a gate that looked only once."""
        with suppress(LookupError, TypeError, AttributeError):  # validation names what is wrong
            if fields["format"] < 5:
                for section in ("evolution", "practice"):
                    fields["config"].get(section, {}).pop("margin", None)
        return fields

    @model_validator(mode="before")
    @classmethod
    def _with_its_own_recipe(cls, fields: Any) -> Any:
        """A run from before there was a choice of pairs goes on with those that it began with."""
        with suppress(LookupError, TypeError, AttributeError):
            config = fields["config"]
            pgpo = config["pgpo"]
            pgpo.setdefault("repeats", True)
            if "working" not in pgpo:
                pgpo |= {"working": False, "corrections": 0}
                pgpo |= {"whole_losers": True, "rehearsal": False}
            if "samples" in pgpo:
                return fields
            if fields.get("method") == "PGPO":
                pgpo |= PUBLISHED_PAIRS | {"pairs": 0, "partial_scores": False}
                if pgpo["lora_rank"] and not pgpo["rates"]:
                    pgpo["rates"] = (1e-4, 5e-5)
            else:  # it used none of them, and must not disagree with its preset
                pgpo |= PRESETS[config["preset"]].get("pgpo", {})
        return fields

    @classmethod
    def of(cls, domain: Domain, config: Config, method: str) -> Self:
        named = {"method": method, "domain": domain.name, "registered": is_registered(domain)}
        return cls.model_validate(named | {"config": config} | _about(domain))

    @classmethod
    def read(cls, path: Path) -> Self:
        if (version := read_record(path, _Version).format) not in range(1, FORMAT + 1):
            raise CoPiCError(
                f"{path.parent} has format {version}, and this CoPiC reads up to {FORMAT}. "
                "Upgrade CoPiC."
            )
        manifest = read_record(path, cls)
        if version < 4:  # its selector's logit was the paper's alone
            config = manifest.config.updated({"selector": {"anchored": False}})
            manifest = manifest.model_copy(update={"config": config})
        if version == 1 and manifest.registered:  # it did not record what its domain says
            with suppress(CoPiCError):  # that is not installed here
                return manifest.model_copy(update=_about(registered_domain(manifest.domain)))
        return manifest

    @property
    def caveats(self) -> list[str]:
        return [caveat for caveat in (self.caveat, self.config.tsl and TSL) if caveat]

    def winnable(self, *categories: str) -> bool:
        """Whether any of them has something to win."""
        return any(category not in self.open_ended for category in categories)


class _Version(BaseModel):
    format: int


def _about(domain: Domain) -> Json:
    return {"caveat": domain.caveat, "open_ended": tuple(domain.open_ended)}


class Revision(Record):
    """A program that was given or written, and what became of it."""

    name: FileName
    round: int
    parent: FileName | None = None
    kept: bool
    reason: str
    tuned: bool = False  # whether it is its parent with other constants
    idea: str = ""  # what it tries
    replaces: FileName | None = None  # in the pool, if that is not its parent
    score: Score | None = None  # its own, on the tasks that decided
    rival: Score | None = None  # the champion's, on the same tasks

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, fields: object) -> object:
        """Formats 1 to 4 gave as the reason the scores of two pools, and no words."""
        if isinstance(fields, dict) and str(fields.get("reason")).startswith("with it won"):
            how = "better" if fields.get("kept") else "no better"
            return fields | {"reason": f"the pool did {how} with it on the validation tasks"}
        return fields

    def outcome(self) -> str:
        """The reason in words, and then its score."""
        fate = "is kept" if self.kept else "is turned down"
        return f"{fate}: {self.reason}{against(self.score, self.rival)}"


def against(score: Score | None, rival: Score | None) -> str:
    if not (score and rival):
        return ""
    told = f"reward {figure(score.mean_reward)} vs {figure(rival.mean_reward)}"
    if score.successes != rival.successes:
        told += f", wins {score.successes} vs {rival.successes}"
    return f" ({told})"


class CategoryProgress(BaseModel):
    model_config = ConfigDict(extra="forbid")

    pool: list[FileName] = []
    served_by: FileName | None = None  # one program alone, instead of the selector
    leader: FileName | None = None  # its best program
    champions: list[FileName] = []  # those that have led, from the best first program on
    doubt: str | None = None  # why the gate could not tell
    overruled: list[str] = []  # where its selector gains on the leader
    checkpoint: int = 0  # the batch after which its selector was saved; 0 is untrained
    verdict: str | None = None  # how that selector did against the leader
    validation: Score | None = None  # as the category is now served
    evolved: int = 0  # the last whole round of evolution; -1 until the first drafts are all there
    delay: int = 0  # the rounds of the run that went by while it waited for a planner
    paused: bool = False  # whether it stopped only for want of tokens or of replies
    improved: int = 0  # the last round that left the category better served
    stopped: str | None = None  # why evolution has ended
    revisions: list[Revision] = []

    def entry(self, category: str, round: int, after: str) -> Json:
        """Its line in the metrics."""
        assert self.validation
        entry = {"kind": "validation", "round": round, "after": after, "category": category}
        served = {"checkpoint": self.checkpoint, "served_by": self.served_by}
        return entry | served | self.validation.model_dump()

    @property
    def lacks_drafts(self) -> bool:
        return self.evolved < 0 and not self.stopped

    @model_validator(mode="after")
    def _migrated(self) -> Self:
        """Formats 1 to 3 counted a round that the planner never answered as done."""
        unanswered = re.search("planner.token_budget|the recording ends", self.stopped or "")
        if unanswered and not self.paused:
            self.paused, self.evolved = True, self.evolved - 1
        return self


class PracticeProgress(BaseModel):
    model_config = ConfigDict(extra="forbid")

    stints: int = 0
    episodes: int = 0
    drawn: int = 0  # games, each of which is played several times
    games: int = 0  # in the next batch
    record: int = 0  # the batch of the last stint that was clearly the best on validation
    stale: int = 0  # stints since then
    slowdowns: int = 0  # each lowers the learning rates
    tutored: bool = False  # whether a tutor has had its turn
    done: bool = False


class Progress(BaseModel):
    model_config = ConfigDict(extra="forbid")

    categories: dict[FileName, CategoryProgress] = {}  # those whose first programs exist
    batches: int = 0  # of training episodes, each followed by a PPO update
    validated: int = -1  # the last round, or PGPO's last iteration
    latest: int = 0  # the batch after which the selector last changed; 0 is untrained
    best: int = 0  # PGPO's chosen iteration
    practice: PracticeProgress = Field(default_factory=PracticeProgress)
    metrics: int = 0  # lines of metrics.jsonl
    finished: bool = False

    @model_validator(mode="after")
    def _migrated(self) -> Self:
        """Formats 1 to 3 had one checkpoint for all categories."""
        if self.categories and self.best:
            for its in self.categories.values():
                its.checkpoint = self.best
            self.best = 0
        return self
