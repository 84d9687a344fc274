"""Working out the config in force from the domain's, a saved run's and the user's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.errors import CoPiCError
from copic.runs.run import Run
from copic.runs.trust import require_consent, taken_over
from copic.runs.writing import check_free

# These belong to the machine, not to the run.
MACHINE: dict[str, Any] = {
    "workers": True,
    "ray": True,
    "selector": {"device"},
    "pgpo": {"device", "recompute"},
}
# They say where and with whose help a run goes on, not what it learns.
_MOVABLE = (
    *("workers", "ray", "selector.device", "pgpo.device", "pgpo.recompute"),
    *("episode_timeout", "planner.", "practice.minutes", "sandbox.max_state_bytes"),
)


@dataclass(frozen=True)
class InForce:
    domain: Domain
    asked: Config  # by the user
    method: str = "CoPiC"

    def fresh(self) -> Config:
        """With no run. Paths become absolute, so that a run can be resumed from any directory."""
        config = Config.layered(self.domain.settings, self.asked.given())
        if config.selector.anchored and not config.selector.name:
            config = config.updated({"selector": {"name": self.domain.selector}})
        kind, _, folder = (config.planner.name or "").partition(":")
        replay = f"replay:{_absolute(folder)}" if kind == "replay" and folder else None
        model, expert = _model_folder(config.pgpo.model), _absolute(config.pgpo.expert)
        return config.updated(
            {"programs": _absolute(config.programs), "planner": {"name": replay}},
            {"selector": {"name": _model_folder(config.selector.name)}},
            {"pgpo": {"model": model, "expert": expert}},
        )

    def training(self, out: Path, resume: bool) -> Config:
        check_free(out, resume)
        if not Run.exists(out):
            return self.fresh()
        run = Run(out)
        planner = run.manifest.config.planner.name
        if planner != "manual":
            require_consent(run, "--planner", planner, self.asked.planner.name)
        return self.resuming(run)

    def resuming(self, run: Run) -> Config:
        """The run's own. Asking for other settings is an error, not something to ignore."""
        saved, asked = self._saved(run), self.fresh().flat()
        if saved.programs and not saved.planner.name and self.asked.planner.name:
            raise CoPiCError(
                f"{run.folder} was started without a planner. Train into a new folder."
            )
        kept = saved.model_dump(exclude={"ray"})
        if self.asked.planner.name and asked["planner.name"] != saved.planner.name:
            kept["planner"]["options"] = {}  # they were another model's
        for key in _dotted(self.asked.given()):
            if key.startswith(_MOVABLE):
                section, _, name = key.rpartition(".")
                (kept[section] if section else kept)[name] = asked[key]
            elif asked[key] != saved.flat()[key]:
                raise other_setting(run, key, asked[key], "resume, or train into a new folder")
        return Config.layered(kept)

    def playing(self, run: Run) -> Config:
        """The run's own, less what belongs to its machine or would spend money."""
        local = MACHINE | dict.fromkeys(("planner", "programs", "preset", "baseline"), True)
        saved = self._saved(run).model_dump(exclude=local | {"selector": {"name", "device"}})
        own = {key: self.domain.settings.get(key) for key in ("workers", "planner")}
        model = {"pgpo": {"model": _model_folder(self.asked.pgpo.model)}}
        return Config.layered(own, saved, self.asked.given(), model)

    def reopened(self, run: Run) -> list[str]:
        """The categories with no program, and those that waited for what is now asked for."""
        named = any(self.asked.given().get("planner", {}).values())
        changed = (
            named
            and self.resuming(run).planner.model_dump() != run.manifest.config.planner.model_dump()
        )
        categories = run.progress.categories
        return [
            name for name, its in categories.items() if not its.pool or (its.paused and changed)
        ]

    def _saved(self, run: Run) -> Config:
        manifest = run.manifest
        if self.method != manifest.method:
            raise CoPiCError(f"{run.folder} is a {manifest.method} run, not a {self.method} run.")
        if self.domain.name != manifest.domain:
            raise CoPiCError(
                f"{run.folder} is a run of {manifest.domain}, not of {self.domain.name}."
            )
        return taken_over(run, self.domain, self.asked)


def other_setting(run: Run, key: str, asked: object, purpose: str) -> CoPiCError:
    saved = run.manifest.config.flat()[key]
    return CoPiCError(
        f"{run.folder} was started with {key} = {saved}, not {asked}. Leave it out to {purpose}."
    )


def _absolute(path: str | Path | None) -> Path | None:
    return Path(path).expanduser().resolve() if path else None


def _model_folder(name: str | None) -> str | None:
    return str(_absolute(name)) if name and Path(name, "config.json").is_file() else None


def _dotted(settings: dict[str, Any]) -> list[str]:
    return [
        f"{name}.{key}" if key else name
        for name, value in settings.items()
        for key in (value if isinstance(value, dict) else [""])
    ]
