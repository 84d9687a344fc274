"""The model at each stage: to train, to act, and as a folder for any other tool."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from peft.tuners.lora import Linear as LoraLinear
from safetensors import SafetensorError
from torch import Tensor

from copic.core.config import Config
from copic.core.domain import Domain
from copic.core.errors import CoPiCError
from copic.core.files import write_atomically
from copic.core.prompts import render
from copic.core.records import derive_seed
from copic.models import (
    find_device,
    load_model,
    load_tokenizer,
    no_progress_bars,
    precision_for,
    read_tensors,
    release_freed_memory,
)
from copic.pgpo.actor import ModelActor
from copic.pgpo.chat import Chat
from copic.pgpo.frame import Frame
from copic.pgpo.layout import MANNER
from copic.pgpo.likelihood import Likelihood


@dataclass(frozen=True)
class Backbone:
    """The model that training starts from. Each method puts one iteration's weights on it."""

    name: str
    domain: Domain
    config: Config
    frame: Frame | None = None  # by default, that of the model's chat template

    @cached_property
    def chat(self) -> Chat:
        instruction = render("player", domain=self.domain, rules=self.config.pgpo.rules)
        return Chat(
            load_tokenizer(self.name, special_tokens_as_text=False), instruction, self.frame
        )

    def trainable(self, weights: Path | None) -> Likelihood:
        config = self.config.pgpo
        return Likelihood(self._adapted(weights), self._precision, config.recompute)

    def actor(self, weights: Path | None = None, exploring: bool = False) -> ModelActor:
        return ModelActor(self._merged(weights), self.chat, self.config, exploring)

    def export(self, weights: Path, folder: Path) -> None:
        """Write a standard Hugging Face folder."""
        model = self._merged(weights)
        model.generation_config.eos_token_id = self.chat.end
        try:
            with no_progress_bars():
                model.save_pretrained(folder)
            load_tokenizer(self.name, special_tokens_as_text=False).save_pretrained(folder)
        except (OSError, SafetensorError) as error:
            raise CoPiCError(f"Cannot write {folder}: {error}") from None
        write_atomically(
            folder / MANNER, self.config.pgpo.model_dump_json(include={"plan", "rules"})
        )

    @property
    def _precision(self) -> str:
        return precision_for(self.config.pgpo.precision, self.config.pgpo.device)

    def _adapted(self, weights: Path | None) -> Any:
        """The weights that learn stay in float32, where small steps are not rounded away."""
        release_freed_memory()  # the last stage's
        config = self.config.pgpo
        model = load_model(self.name, self._precision if config.lora_rank else "float32")
        if rank := config.lora_rank:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(derive_seed(self.config.seed, "lora"))
                lora = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
                lora._register_custom_module({torch.nn.Linear: _LeanLora})
                model = get_peft_model(model, lora)
        if weights:
            restore(model, read_tensors(weights), weights)
        return model.to(find_device(config.device))

    def _merged(self, weights: Path | None) -> Any:
        config = self.config.pgpo
        if weights is None:
            return load_model(self.name, self._precision).to(find_device(config.device))
        model = self._adapted(weights)
        model = model.merge_and_unload() if config.lora_rank else model
        for weight in model.parameters():  # not the buffers: positions need their float32
            weight.data = weight.data.to(getattr(torch, self._precision))
        return model


class _LeanLora(LoraLinear):
    """PEFT's own casts each input to float32 and keeps that copy. This casts its weights."""

    def forward(self, x: Tensor, *_: Any, **__: Any) -> Tensor:
        rows, base = x.flatten(0, -2), self.base_layer
        down = (self.lora_A["default"].weight * self.scaling["default"]).to(x.dtype)
        up = self.lora_B["default"].weight.to(x.dtype)
        output: Tensor = base(rows).addmm_(rows @ down.T, up.T)
        return output.view(*x.shape[:-1], -1)


def trained_weights(model: Any) -> dict[str, Tensor]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


def restore(model: Any, tensors: dict[str, Tensor], source: Path) -> None:
    shapes = {name: weight.shape for name, weight in trained_weights(model).items()}
    if shapes != {name: tensor.shape for name, tensor in tensors.items()}:
        raise CoPiCError(f"The weights in {source} do not fit '{model.name_or_path}'.")
    model.load_state_dict(tensors, strict=False)
