"""Loading the selector's language model, and putting LoRA weights on its last block."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging as transformers_logging

from copic.config import SelectorConfig
from copic.errors import CoPiCError

CPU_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GPU_MODEL = "TinyLlama/TinyLlama-1.1B-Chat-v1.0"

# The one-pass path walks a model's blocks itself. Tests check it on each of these.
ARCHITECTURES = ("llama", "mistral", "qwen2", "qwen3")


def find_device(config: SelectorConfig) -> torch.device:
    try:
        device = torch.device(config.device or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:
        raise CoPiCError(f"Cannot use the device '{config.device}': {error}") from None
    return device


def model_name(config: SelectorConfig) -> str:
    return config.name or (CPU_MODEL if find_device(config).type == "cpu" else GPU_MODEL)


def load_model(name: str, config: SelectorConfig) -> tuple[Any, Any]:
    """A peft model and its tokenizer. The name may come from a stranger's run, so neither remote
    code nor pickled weights are loaded."""
    with _loading(name):
        _check_architecture(name, AutoConfig.from_pretrained(name, trust_remote_code=False))
        model = AutoModelForCausalLM.from_pretrained(
            name,
            trust_remote_code=False,
            use_safetensors=True,
            dtype=torch.float32,
            attn_implementation="sdpa",
        )
        lora = LoraConfig(
            r=config.lora_rank,
            lora_alpha=config.lora_alpha,
            target_modules=list(config.lora_modules),
            layers_to_transform=[model.config.num_hidden_layers - 1],
            task_type="CAUSAL_LM",
        )
        return get_peft_model(model, lora).eval(), load_tokenizer(name)


def load_tokenizer(name: str) -> Any:
    with _loading(name):
        return AutoTokenizer.from_pretrained(
            name, trust_remote_code=False, split_special_tokens=True
        )


def _check_architecture(name: str, model: Any) -> None:
    windowed = getattr(model, "sliding_window", None) is not None
    if model.model_type not in ARCHITECTURES or windowed:
        kind = f"{model.model_type}{' with a sliding window' if windowed else ''}"
        raise CoPiCError(
            f"The selector '{name}' has the architecture {kind}. One-pass scoring covers "
            f"{', '.join(ARCHITECTURES)}, with full attention."
        )


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """With no progress bars, and with one line for whatever goes wrong."""
    shown = transformers_logging.is_progress_bar_enabled()
    transformers_logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        raise CoPiCError(
            f"Cannot load the selector '{name}': {str(error).splitlines()[0]} "
            "Name a Hugging Face model or folder with --selector, or use --selector random."
        ) from error
    finally:
        if shown:
            transformers_logging.enable_progress_bar()
