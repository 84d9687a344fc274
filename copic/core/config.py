"""Every setting, with its default. docs/configuration.md explains them."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from copic.core.domain import Domain
from copic.core.errors import CoPiCError, explain
from copic.core.files import read_toml

_PAPER_ROUNDS, _MOST_ROUNDS = 3, 100

# Pairs as the papers find them: from one greedy rollout of every task.
PUBLISHED_PAIRS = {
    "pairs": "all",
    "samples": 0,
    "shorter_wins": False,
    "recoveries": False,
    "corrections": 0,
    "whole_losers": True,
    "rehearsal": False,
}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "evolution": {"gate": False},
        "selector": {
            "guarantee": False,
            "anchored": False,
            "lora_rank": 8,
            "lora_alpha": 16,
            "lora_modules": ("q_proj", "v_proj"),
        },
        "pgpo": {
            **PUBLISHED_PAIRS,
            "working": False,
            "repeats": True,
            "seeds": 1,
            "lora_rank": 0,
            "sft_epochs": 3,
            "iterations": 4,
        },
    },
}

# What each method that trains a model changes in the `pgpo` section.
_RECIPES: dict[str, dict[str, Any]] = {
    "pgpo": {},
    "eto": PUBLISHED_PAIRS | {"plan": "none", "following": False, "sft_weight": 0, "iterations": 3},
    "ipr": PUBLISHED_PAIRS | {"plan": "none", "betas": (0.1,)},
}
# Each method's rates after SFT, by iteration: the published ones for full weights, and LoRA's.
_RATES = {
    "pgpo": ((1e-6, 5e-7), (5e-4, 2.5e-4)),
    "eto": ((1e-6, 5e-7), (1e-4, 5e-5)),
    "ipr": ((3e-6,), (3e-4,)),
}


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class PlannerConfig(Section):
    name: str | None = None
    token_budget: PositiveInt = 300_000
    dollar_budget: PositiveFloat | None = None
    price: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    max_reply_tokens: PositiveInt = 32_768
    concurrency: PositiveInt = 8
    temperature: NonNegativeFloat | None = None
    retries: NonNegativeInt = 4
    timeout: PositiveFloat = 1_800
    options: dict[str, JsonValue] = Field({})

    @field_validator("options")
    @classmethod
    def _none_of_ours(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        ours = {"model", "messages", "n", "stream", "max_tokens", "max_completion_tokens"}
        if taken := ours & options.keys():
            raise ValueError(f"CoPiC sets '{min(taken)}' itself")
        return options


class SelectorConfig(Section):
    name: str | None = None
    device: str | None = None
    precision: Literal["float32", "bfloat16"] = "float32"
    guarantee: bool = True
    anchored: bool = True
    temperature: PositiveFloat = 1.0
    max_prompt_tokens: PositiveInt = 256
    lora_rank: PositiveInt = 32
    lora_alpha: PositiveInt = 32
    lora_modules: tuple[str, ...] = Field(
        ("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"), min_length=1
    )


class PracticeConfig(Section):
    episodes: PositiveInt = 50_000
    minutes: PositiveFloat = 10
    replays: int = Field(4, ge=2)
    patience: PositiveInt = 4
    imitated: PositiveInt = 2_500


class PPOConfig(Section):
    batch_episodes: PositiveInt = 8
    updates: PositiveInt | None = None
    epochs: PositiveInt = 2
    minibatch: int = Field(32, ge=2)
    actor_rate: PositiveFloat = 3e-3
    critic_rate: PositiveFloat = 1e-3
    gamma: float = Field(1.0, gt=0, le=1)
    gae_lambda: float = Field(0.5, ge=0, le=1)
    clip_range: PositiveFloat = 0.2
    entropy_weight: NonNegativeFloat = 0.0
    target_kl: PositiveFloat = 0.05


class EvolutionConfig(Section):
    enabled: bool = True
    rounds: NonNegativeInt | None = None
    shared: bool = False
    programs: PositiveInt = 3
    revisions: PositiveInt = 2
    growth: float = Field(1.5, ge=1)
    repairs: NonNegativeInt = 2
    history_episodes: PositiveInt = 24
    history_tokens: int = Field(2_500, ge=200)
    history_actions: int = Field(30, ge=2)
    gate: bool = True
    margin: NonNegativeFloat = 2.0
    patience: PositiveInt = 3


class TuningConfig(Section):
    episodes: NonNegativeInt = 2_000
    minutes: PositiveFloat = 1.5


class SandboxConfig(Section):
    fuel: int = Field(10**9, ge=10**8)
    memory_mb: int = Field(128, ge=32, le=4096)
    max_state_bytes: PositiveInt = 2_000_000
    max_source_bytes: PositiveInt = 64_000
    max_remembered_bytes: PositiveInt = 100_000
    max_plans: PositiveInt = 16
    max_plan_actions: PositiveInt = 32
    max_plan_characters: PositiveInt = 1_000


class PGPOConfig(Section):
    method: Literal["pgpo", "eto", "ipr"] = "pgpo"
    model: str | None = None
    device: str | None = None
    precision: Literal["float32", "bfloat16"] | None = None
    lora_rank: NonNegativeInt = 16
    recompute: bool = False
    expert: Path | None = None
    trajectories: PositiveInt | None = None
    seeds: PositiveInt = 1
    plan: Literal["pcode", "prose", "none"] = "pcode"
    working: bool = True
    rules: bool = False
    repeats: bool = False
    max_tokens: PositiveInt = 4_096
    max_plan_tokens: PositiveInt = 256
    max_action_tokens: PositiveInt = 64
    validation_tasks: PositiveInt = 60
    sft_epochs: PositiveInt = 1
    sft_batch: PositiveInt = 2
    sft_rate: PositiveFloat | None = None
    iterations: NonNegativeInt = 1
    exploration_tasks: PositiveInt = 32
    pairs: NonNegativeInt | Literal["all"] = 96
    rollouts: PositiveInt | None = None
    samples: NonNegativeInt = 1
    shorter_wins: bool = True
    partial_scores: bool = True
    recoveries: bool = True
    corrections: NonNegativeInt = 6
    whole_losers: bool = False
    rehearsal: bool = True
    following: bool = True
    scorer_rollouts: PositiveInt = 5
    epochs: PositiveInt = 1
    batch: PositiveInt = 2
    betas: tuple[PositiveFloat, ...] = Field((0.1, 0.5), min_length=1)
    rates: tuple[PositiveFloat, ...] | None = Field(None, min_length=1)
    sft_weight: NonNegativeFloat = 1.0

    @model_validator(mode="after")
    def _affords_a_task(self) -> Self:
        if self.rollouts is not None and self.rollouts <= self.samples:
            raise ValueError("rollouts must be more than samples, or no task can be explored")
        return self

    def rate(self, iteration: int) -> float:
        """LoRA's rates would wreck full weights, which get the published ones."""
        if iteration == 0:
            return self.sft_rate or (1e-3 if self.lora_rank else 2e-5)
        full, lora = _RATES[self.method]
        return (self.rates or (lora if self.lora_rank else full))[:iteration][-1]


class Config(Section):
    preset: Literal["default", "paper"] = "default"
    seed: NonNegativeInt = 0
    workers: PositiveInt | None = None
    ray: str | None = None
    programs: Path | None = None
    categories: tuple[str, ...] | None = Field(None, min_length=1)
    episodes: PositiveInt = 24
    validation_tasks: PositiveInt = 32
    confirming_tasks: PositiveInt = 400
    max_steps: PositiveInt | None = None
    stall_limit: PositiveInt = 15
    episode_timeout: PositiveFloat = 600
    tsl: bool = False
    baseline: str | None = None
    trials: PositiveInt = 3
    planner: PlannerConfig = PlannerConfig()
    selector: SelectorConfig = SelectorConfig()
    practice: PracticeConfig = PracticeConfig()
    ppo: PPOConfig = PPOConfig()
    evolution: EvolutionConfig = EvolutionConfig()
    tuning: TuningConfig = TuningConfig()
    sandbox: SandboxConfig = SandboxConfig()
    pgpo: PGPOConfig = PGPOConfig()

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a TOML file. `programs` and `pgpo.expert` are relative to it."""
        path = Path(path)
        return read_toml(path, cls).beside(path)

    @classmethod
    def of(cls, config: "Config | str | Path | None") -> "Config":
        """Settings as a caller may pass them: as they are, in a file, or not at all."""
        if isinstance(config, Config):
            return config
        return cls.load(config) if config else cls()

    @classmethod
    def layered(cls, *layers: Mapping[str, Any]) -> Self:
        """Combine settings. A later layer wins, and a None changes nothing."""
        settings: dict[str, Any] = {}
        for layer in layers:
            settings = _merged(settings, layer)
        try:
            return cls.model_validate(settings)
        except ValueError as error:
            raise CoPiCError(f"Bad setting: {explain(error)}") from None

    def beside(self, file: Path) -> Self:
        """With its paths taken as relative to the file that names them."""
        programs, expert = (
            path and file.parent / path.expanduser() for path in (self.programs, self.pgpo.expert)
        )
        return self.overridden({"programs": programs, "pgpo": {"expert": expert}})

    def overridden(self, *layers: Mapping[str, Any]) -> Self:
        """As `layered`, but before the preset is applied, so that a layer can name another."""
        return self.layered(self.model_dump(exclude_unset=True), *layers)

    def updated(self, *layers: Mapping[str, Any]) -> Self:
        return self.layered(self.given(), *layers)

    def given(self) -> dict[str, Any]:
        """The settings that were given rather than left to their defaults, with those implied."""
        recipe = _RECIPES[self.pgpo.method]
        implied = _merged(PRESETS[self.preset], {"pgpo": recipe} if recipe else {})
        return _merged(implied, self.model_dump(exclude_unset=True))

    @property
    def batches(self) -> int:
        """In a round. More episodes make more batches, not larger ones, so memory stays flat."""
        count = self.ppo.updates or math.ceil(self.episodes / self.ppo.batch_episodes)
        return min(count, self.episodes)

    @property
    def last_round(self) -> int:
        """By default only the paper's way of training has a plan. Ours stops when gains do."""
        if self.evolution.rounds is not None:
            return self.evolution.rounds
        return _MOST_ROUNDS if self.evolution.gate and self.selector.anchored else _PAPER_ROUNDS

    def step_limit(self, domain: Domain) -> int:
        return self.max_steps or domain.max_steps

    def flat(self) -> dict[str, Any]:
        """Every setting by its dotted name."""
        settings: dict[str, Any] = {}
        for name, value in self:
            if isinstance(value, Section):
                settings |= {f"{name}.{key}": inner for key, inner in value}
            else:
                settings[name] = value
        return settings


def _merged(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        if isinstance(value, Mapping):
            merged[key] = _merged(merged.get(key, {}), value)
        elif value is not None:
            merged[key] = value
    return merged
