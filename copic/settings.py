"""Working out the settings in force from the domain's, a saved run's and the user's."""

from pathlib import Path
from typing import Any

from copic.config import Config
from copic.domain import Domain
from copic.errors import CoPiCError
from copic.policy import JUDGE, RANDOM, TRAINED, UNTRAINED
from copic.registry import is_registered, registered_domain
from copic.run import Manifest, Method, Run
from copic.trust import is_own, taken_over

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


def is_complete(domain: Domain, chosen: Config, out: Path, resume: bool, method: Method) -> bool:
    """Whether `out` is a finished run with nothing to go on with, which needs no key or model."""
    Run.check_free(out, resume)
    if not Run.exists(out):
        return False
    run = Run(out)
    for_resuming(domain, chosen, run, method)  # refuses other settings
    return run.progress.finished and not reopened(run, chosen)


def reopened(run: Run, chosen: Config) -> list[str]:
    """The categories with no program, and those that wait for the planner which is now chosen."""
    saved, asked = run.manifest.config.planner, chosen.planner
    changed = any(
        getattr(asked, key) not in (None, getattr(saved, key)) for key in asked.model_fields_set
    )
    categories = run.progress.categories
    return [name for name, its in categories.items() if not its.pool or (its.paused and changed)]


def for_training(domain: Domain, chosen: Config, out: Path, resume: bool, method: Method) -> Config:
    Run.check_free(out, resume)
    if not Run.exists(out):
        return for_domain(domain, chosen)
    run = Run(out)
    config = for_resuming(domain, chosen, run, method)
    if not is_own(out, run.manifest.config):
        _require_consent(run, domain, chosen)
    return config


def _require_consent(run: Run, domain: Domain, chosen: Config) -> None:
    """A stranger's run spends no money, and reads no local file, that the user has not named."""
    saved, begun = run.manifest.config, run.progress.categories
    lacks_programs = any(
        not (name in begun and begun[name].pool) for name in saved.categories or domain.categories
    )
    named = {
        "--planner": (saved.planner.name != "manual" and saved.planner.name, chosen.planner.name),
        "--programs": (lacks_programs and saved.programs, chosen.programs),
        "--expert": (
            not (run.folder / "experts.jsonl").exists() and saved.pgpo.expert,
            chosen.pgpo.expert,
        ),
    }
    for option, (theirs, ours) in named.items():
        if theirs and not ours:
            raise CoPiCError(
                f"{run.folder} was not started here, and names {option} {theirs}. "
                f"Give {option} yourself to go on."
            )


def for_resuming(domain: Domain, chosen: Config, run: Run, method: Method) -> Config:
    """The run's own settings. Asking for others is an error, not something to ignore."""
    check_run(run, domain, method)
    saved = taken_over(run.folder, run.manifest.config, domain, chosen)
    asked = for_domain(domain, chosen).flat()
    if saved.programs and not saved.planner.name and chosen.planner.name:
        raise CoPiCError(f"{run.folder} was started without a planner. Train into a new folder.")
    # They say where and with whose help a run goes on, not what it learns.
    movable = (*_keys(of_machine(saved)), "episode_timeout", "planner.", "sandbox.max_state_bytes")
    changes: dict[str, Any] = {}
    for key in _keys(chosen.chosen()):
        if key.startswith(movable):
            section, _, name = key.rpartition(".")
            (changes.setdefault(section, {}) if section else changes)[name] = asked[key]
        elif asked[key] != saved.flat()[key]:
            advice = "Leave it out to resume, or train into a new folder."
            raise CoPiCError(_other_setting(run, key, asked[key], advice))
    kept = saved.model_dump(exclude={"ray"})
    if changes.get("planner", {}).get("name", saved.planner.name) != saved.planner.name:
        del kept["planner"]["options"]  # they were another model's
    return Config.layered(kept, changes)


def for_playing(domain: Domain, chosen: Config, run: Run) -> Config:
    """A saved run's settings, less those that belong to its machine or would spend money."""
    trained = taken_over(run.folder, run.manifest.config, domain, chosen)
    asked = for_domain(domain, chosen).flat()
    for key in _keys(chosen.chosen()) if run.manifest.method == "PGPO" else ():
        if key in _INGRAINED and asked[key] != trained.flat()[key]:
            raise CoPiCError(_other_setting(run, key, asked[key], "Leave it out to play the run."))
    local = _MACHINE | dict.fromkeys(("planner", "programs", "preset", "baseline"), True)
    saved = trained.model_dump(exclude=local | {"selector": {"name", "device"}})
    own = {key: domain.settings.get(key) for key in ("workers", "planner")}
    return Config.layered(own, saved, chosen.chosen())


def after_training(domain: Domain, chosen: Config, run: Run) -> Config:
    """The settings for playing a run on the machine that has just trained it."""
    trained = for_resuming(domain, chosen, run, run.manifest.method)
    machine = Config.layered(
        of_machine(trained),
        {"ray": chosen.ray},
        trained.model_dump(include={"sandbox", "max_steps"}),
    )
    return for_playing(domain, machine, run)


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
