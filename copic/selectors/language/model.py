"""The language-model selector: frozen blocks, a last block with LoRA weights, and a critic."""

import copy
import inspect
import json
import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from copic.core.config import SelectorConfig
from copic.core.errors import CoPiCError
from copic.core.files import write_atomically
from copic.core.prompts import render
from copic.models import (
    find_device,
    load_model,
    load_tokenizer,
    loading,
    model_name,
    read_tensors,
    write_tensors,
)
from copic.play.decision import NO_PLAN
from copic.selectors.language.kernels import normalisers, pack
from copic.selectors.language.prefix import Prefix
from copic.selectors.language.tree import Tree
from copic.selectors.question import Question

_WORTH_SHARING = 8  # tokens: one more pass costs about 20, once for all of an episode's decisions
_PREFIXES = 16
_LONGEST_TOKEN = 32  # characters; more of a situation than this allows is not even tokenised
_REMEMBERED_BYTES = 400 * 2**20


@dataclass(frozen=True)
class Activations:
    """A decision as it enters the last block. Training never changes this, so it is stored."""

    tree: Tree
    hidden: Tensor


class PlanScorer(nn.Module):
    def __init__(self, config: SelectorConfig, seed: int = 0) -> None:
        super().__init__()
        self.name = model_name(config.name, config.device)
        self.device = find_device(config.device)
        self._max_prompt_tokens, self._anchored = config.max_prompt_tokens, config.anchored
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.actor, self.tokenizer = _with_lora(self.name, config), load_tokenizer(self.name)
            width = self.actor.config.hidden_size
            self.critic = nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, 128), nn.ReLU(), nn.Linear(128, 1)
            )
        self._precision = getattr(torch, config.precision)
        blocks = self.actor.get_base_model().model.layers
        self.to(self.device)
        for block in blocks[:-1]:  # one at a time, so that the weights are never held twice
            pack(block.to(self._precision))
        # transformers renamed this argument during version 5.
        renamed = "cache" in inspect.signature(blocks[0].forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"
        self._prefix = lru_cache(_PREFIXES)(self._fill_prefix)
        self._lock = threading.Lock()
        self._remembered: OrderedDict[Question, Activations] = OrderedDict()
        self._remembered_bytes = 0

    @torch.no_grad()
    def logits(self, question: Question, block: nn.Module | None = None) -> list[float]:
        """Each plan's summed log-probability, divided by its number of words."""
        return list(self([self.recall(question)], block)[0][0].tolist())

    def last_block(self) -> nn.Module:
        """A copy with the LoRA weights as they are now. It shares all the others."""
        block: nn.Module = self.actor.get_base_model().model.layers[-1]
        shared = {id(weight): weight for weight in block.parameters() if not weight.requires_grad}
        return copy.deepcopy(block, shared)

    def tokenize(self, question: Question) -> tuple[list[int], list[list[int]]]:
        """The prompt's tokens and each plan's. Only the situation is ever cut, from its start."""
        listed = () if self._anchored else question.plans  # without them, decisions repeat
        with self._lock:
            situation = question.situation[-_LONGEST_TOKEN * self._max_prompt_tokens :]
            while True:
                text = render("selector", task=question.task, situation=situation, plans=listed)
                prompt = self.tokenizer(text, verbose=False).input_ids
                excess = len(prompt) - self._max_prompt_tokens
                if excess <= 0 or not situation:
                    break
                spans = self.tokenizer(
                    situation, add_special_tokens=False, return_offsets_mapping=True, verbose=False
                ).offset_mapping
                situation = situation[max(1, spans[excess][0]) :] if excess < len(spans) else ""
            # Tokenised after the prompt, as some tokenizers treat the start of a text specially.
            rows = self.tokenizer([f"{text} {plan}" for plan in question.plans], verbose=False)
        return prompt, [row[len(prompt) :] for row in rows.input_ids]

    @torch.no_grad()
    def encode(self, question: Question) -> Activations:
        """Run the frozen blocks, once, over the prompt and all plans."""
        words = [len(plan.split()) for plan in question.plans]
        tree = Tree.grow(*self.tokenize(question), words)
        with self._lock:
            start = self.tokenizer(render("selector", task=question.task, situation="", plans=()))
        pairs = zip(start.input_ids, tree.tokens[: tree.trunk - 1], strict=False)
        shared = [token for token, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        if len(shared) < _WORTH_SHARING:
            return Activations(tree, self._frozen(tree, None))
        # In two passes even the first time, so that rounding does not depend on what came before.
        prefix = self._prefix(tuple(shared))
        assert prefix.hidden is not None
        return Activations(tree, torch.cat([prefix.hidden, self._frozen(tree, prefix)]))

    def _fill_prefix(self, tokens: tuple[int, ...]) -> Prefix:
        prefix = Prefix()
        prefix.hidden = self._frozen(Tree.grow(list(tokens), [], []), prefix)
        return prefix

    def _frozen(self, tree: Tree, prefix: Prefix | None) -> Tensor:
        """The frozen blocks' output for the tokens that the prefix does not hold yet."""
        body = self.actor.get_base_model().model
        skipped = 0 if prefix is None or prefix.hidden is None else len(prefix.hidden)
        tokens = torch.tensor([tree.tokens], device=self.device)
        hidden: Tensor = body.embed_tokens(tokens).to(self._precision)
        options = self._attention([tree], hidden, skipped) | {self._cache_argument: prefix}
        hidden = hidden[:, skipped:]
        for block in body.layers[:-1]:
            hidden = block(hidden, **options)
        return hidden[0]

    def forward(self, batch: Sequence[Activations], block: Any = None) -> tuple[Tensor, Tensor]:
        """Run the last block: the plans' logits, a row a decision, and the critic's values."""
        model = self.actor.get_base_model()
        block, trees = block or model.model.layers[-1], [decision.tree for decision in batch]
        hidden = pad_sequence([decision.hidden for decision in batch], batch_first=True).float()
        attended, _ = block.self_attn(
            block.input_layernorm(hidden), **self._attention(trees, hidden)
        )
        # Past attention each token stands alone, so only those that predict a plan's token go on.
        length = hidden.shape[1]
        places = [row * length + place for row, tree in enumerate(trees) for place in tree.nodes]
        hidden = (hidden + attended).flatten(0, 1)[places]
        hidden = model.model.norm(hidden + block.mlp(block.post_attention_layernorm(hidden)))

        width = max(len(tree.words) for tree in trees)
        roots, edges, root = [], [], 0
        for row, tree in enumerate(trees):
            edges += [(root + node, token, row * width + plan) for node, token, plan in tree.edges]
            roots.append(root)
            root += len(tree.nodes)
        nodes, tokens, plans = torch.tensor(edges, device=self.device).T
        head = model.lm_head.weight
        chosen = (hidden[nodes] * head[tokens]).sum(-1) - normalisers(hidden, head)[nodes]
        sums = hidden.new_zeros(len(trees) * width).index_put((plans,), chosen, accumulate=True)
        words = hidden.new_tensor([tree.words + [0] * (width - len(tree.words)) for tree in trees])
        logits = (sums.view_as(words) / words.clamp(min=1)).masked_fill(words == 0, NO_PLAN)
        # Detached, so that the critic's errors do not move the LoRA weights.
        return logits, self.critic(hidden[roots].detach()).squeeze(-1)

    def save(self, folder: Path) -> None:
        """Write a standard peft adapter, and the critic beside it."""
        adapter = get_peft_model_state_dict(self.actor, save_embedding_layers=False)
        write_tensors(folder / "adapter_model.safetensors", adapter)
        write_tensors(folder / "critic.safetensors", self.critic.state_dict())
        lora = self.actor.peft_config["default"].to_dict()
        write_atomically(folder / "adapter_config.json", json.dumps(lora, indent=2, default=sorted))

    def restore(self, folder: Path) -> None:
        adapter = read_tensors(folder / "adapter_model.safetensors")
        if set(adapter) != set(get_peft_model_state_dict(self.actor, save_embedding_layers=False)):
            raise CoPiCError(f"The weights in {folder} were not trained on '{self.name}'.")
        try:
            set_peft_model_state_dict(self.actor, adapter)
            self.critic.load_state_dict(read_tensors(folder / "critic.safetensors"))
        except RuntimeError as error:
            raise CoPiCError(f"The weights in {folder} do not fit '{self.name}'.") from error

    def _attention(self, trees: Sequence[Tree], hidden: Tensor, skipped: int = 0) -> dict[str, Any]:
        rows = [tree.visibility(hidden.shape[1])[skipped:] for tree in trees]
        visible = torch.stack(rows).to(self.device)
        positions = visible.sum(-1) - 1  # a token's position is its number of ancestors
        rotary = self.actor.get_base_model().model.rotary_emb(hidden, positions)
        return {"attention_mask": visible[:, None], "position_embeddings": rotary}

    def recall(self, question: Question) -> Activations:
        """As `encode`, but remembered: validation meets the same decisions over and over."""
        with self._lock:
            if question in self._remembered:
                self._remembered.move_to_end(question)
                return self._remembered[question]
        activations = self.encode(question)
        with self._lock:
            if self._remembered.setdefault(question, activations) is activations:
                self._remembered_bytes += activations.hidden.nbytes
            while self._remembered_bytes > _REMEMBERED_BYTES:
                self._remembered_bytes -= self._remembered.popitem(last=False)[1].hidden.nbytes
        return activations


def _with_lora(name: str, config: SelectorConfig) -> Any:
    """Float32, but for the blocks before the last, which stay as they are stored."""
    model = load_model(name, "auto")
    for part in (model.model.embed_tokens, model.model.layers[-1], model.model.norm, model.lm_head):
        part.float()
    lora = LoraConfig(
        r=config.lora_rank,
        lora_alpha=config.lora_alpha,
        target_modules=list(config.lora_modules),
        layers_to_transform=[model.config.num_hidden_layers - 1],
        task_type="CAUSAL_LM",
    )
    with loading(name):
        return get_peft_model(model, lora).eval()
