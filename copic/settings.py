"""Working out the settings in force from the domain's, a saved run's and the user's."""

from pathlib import Path
from typing import Any

from copic.config import Config
from copic.domain import Domain
from copic.errors import CoPiCError
from copic.policy import JUDGE, RANDOM, TRAINED, UNTRAINED
from copic.registry import is_registered, registered_domain
from copic.run import Manifest, Method, Run

# These belong to the machine, not to the run.
_MACHINE: dict[str, Any] = {
    "workers": True,
    "ray": True,
    "selector": {"device"},
    "pgpo": {"device", "recompute"},
}
# A PGPO model was trained with these, and is another model with others.
_INGRAINED = ("pgpo.model", "pgpo.lora_rank", "pgpo.plan", "pgpo.rules")
ROLLOUTS = 16  # episodes at once, for a model that acts by itself


def for_domain(domain: Domain, chosen: Config) -> Config:
    """Paths become absolute, so that a run can be resumed from any directory."""
    config = Config.layered(domain.settings, chosen.chosen())
    kind, _, folder = (config.planner.name or "").partition(":")
    selector, expert = config.selector.name, config.pgpo.expert
    is_model = selector not in (RANDOM, JUDGE, TRAINED, UNTRAINED)
    absolute = {
        "programs": config.programs and config.programs.expanduser().resolve(),
        "planner": {"name": f"replay:{Path(folder).expanduser().resolve()}"}
        if kind == "replay" and folder
        else {},
        "selector": {"name": _model_folder(selector)} if is_model else {},
        "pgpo": {
            "model": _model_folder(config.pgpo.model),
            "expert": expert and expert.expanduser().resolve(),
        },
    }
    return Config.layered(config.chosen(), absolute)


def for_training(domain: Domain, chosen: Config, out: Path, resume: bool, method: Method) -> Config:
    Run.check_free(out, resume)
    if Run.exists(out):
        return for_resuming(domain, chosen, Run(out), method)
    return for_domain(domain, chosen)


def for_resuming(domain: Domain, chosen: Config, run: Run, method: Method) -> Config:
    """The run's own settings. Asking for others is an error, not something to ignore."""
    check_run(run, domain, method)
    saved, asked = run.manifest.config, for_domain(domain, chosen).flat()
    if saved.programs and not saved.planner.name and chosen.planner.name:
        raise CoPiCError(f"{run.folder} was started without a planner. Train into a new folder.")
    # They say where and with whose help a run goes on, not what it learns.
    movable = (*_keys(of_machine(saved)), "episode_timeout", "planner.")
    changes: dict[str, Any] = {}
    for key in _keys(chosen.chosen()):
        if key.startswith(movable):
            section, _, name = key.rpartition(".")
            (changes.setdefault(section, {}) if section else changes)[name] = asked[key]
        elif asked[key] != saved.flat()[key]:
            advice = "Leave it out to resume, or train into a new folder."
            raise CoPiCError(_other_setting(run, key, asked[key], advice))
    return Config.layered(saved.model_dump(exclude={"ray"}), changes)


def for_playing(domain: Domain, chosen: Config, run: Run) -> Config:
    """A saved run's settings, less those that belong to its machine or would spend money."""
    trained, asked = run.manifest.config, for_domain(domain, chosen).flat()
    for key in _keys(chosen.chosen()) if run.manifest.method == "PGPO" else ():
        if key in _INGRAINED and asked[key] != trained.flat()[key]:
            raise CoPiCError(_other_setting(run, key, asked[key], "Leave it out to play the run."))
    local = _MACHINE | dict.fromkeys(("planner", "programs", "preset", "baseline"), True)
    saved = trained.model_dump(exclude=local | {"selector": {"name", "device"}})
    own = {key: domain.settings.get(key) for key in ("workers", "planner")}
    return Config.layered(own, saved, chosen.chosen())


def after_training(domain: Domain, run: Run) -> Config:
    """The settings for playing a run on the machine that has just trained it."""
    return for_playing(domain, Config.layered(of_machine(run.manifest.config)), run)


def of_machine(config: Config) -> dict[str, Any]:
    return config.model_dump(include=_MACHINE)


def for_rollouts(config: Config) -> Config:
    """One pass serves many episodes, so cores are no limit, except on Ray: a worker books one."""
    return config if config.ray else Config.layered({"workers": ROLLOUTS}, config.chosen())


def manifest_of(domain: Domain, config: Config, method: Method) -> Manifest:
    return Manifest(
        method=method,
        domain=domain.name,
        registered=is_registered(domain),
        config=config,
        caveat=domain.caveat,
        open_ended=tuple(domain.open_ended),
    )


def domain_of(run: Run) -> Domain:
    if not run.manifest.registered:
        raise CoPiCError(
            f"{run.folder} was trained on '{run.manifest.domain}', a domain that is not "
            f"registered. Pass it in: {run.manifest.method}Agent.load(path, domain=...)."
        )
    return registered_domain(run.manifest.domain)


def check_run(run: Run, domain: Domain, method: Method) -> None:
    if method != run.manifest.method:
        raise CoPiCError(f"{run.folder} is a {run.manifest.method} run, not a {method} run.")
    if domain.name != run.manifest.domain:
        raise CoPiCError(f"{run.folder} is a run of {run.manifest.domain}, not of {domain.name}.")


def _other_setting(run: Run, key: str, asked: object, advice: str) -> str:
    saved = run.manifest.config.flat()[key]
    return f"{run.folder} was started with {key} = {saved}, not {asked}. {advice}"


def _model_folder(name: str | None) -> str | None:
    return str(Path(name).resolve()) if name and Path(name).is_dir() else None


def _keys(settings: dict[str, Any]) -> list[str]:
    return [
        f"{name}.{key}" if key else name
        for name, value in settings.items()
        for key in (value if isinstance(value, dict) else [""])
    ]
