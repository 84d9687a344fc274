import math
from collections import Counter
from pathlib import Path

import pytest
import torch
from conftest import SMOLLM
from hypothesis import given, settings, strategies as st
from plain_recipe import plain_logits

from copic import CoPiCError
from copic.core.config import SelectorConfig
from copic.models import ARCHITECTURES
from copic.play.contracts import Offer
from copic.play.decision import NO_PLAN, sample
from copic.selectors.language.kernels import PackedLinear, normalisers
from copic.selectors.language.model import PlanScorer
from copic.selectors.question import Question

QUESTION = Question(
    "put a hot apple in fridge.",
    "Searched 3 places.",
    ("go to cabinet 1", "go to cabinet 12", "go to fridge 1, open fridge 1", "look"),
)
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def trained(model, **options):
    """With LoRA weights that matter: new ones are zero."""
    selector = PlanScorer(SelectorConfig(name=model, **options))
    torch.manual_seed(1)
    for weight in selector.actor.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.05)
    return selector


def assert_equals_plain(selector, question):
    with torch.no_grad():
        expected = plain_logits(selector, question).tolist()
    assert selector.logits(question) == pytest.approx(expected, abs=1e-4)


@pytest.fixture(scope="module")
def selector(tiny_model):
    return trained(tiny_model, device="cpu", max_prompt_tokens=64)


@pytest.mark.parametrize("device", DEVICES)
def test_one_pass_equals_a_row_a_plan_on_the_real_model(device):
    assert_equals_plain(trained(SMOLLM, device=device), QUESTION)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_one_pass_equals_a_row_a_plan_on_each_architecture(make_model, architecture):
    assert_equals_plain(trained(make_model(architecture, sliding_window=None)), QUESTION)


@settings(max_examples=25)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["go", "to", "1", "12", "é☕", "<|im_end|>"]), min_size=1, max_size=5
        ),
        min_size=1,
        max_size=5,
    )
)
def test_one_pass_equals_a_row_a_plan_however_plans_overlap(selector, plans):
    assert_equals_plain(selector, Question("t", "s", tuple(" ".join(plan) for plan in plans)))


@pytest.mark.parametrize(("words", "scale"), [(1, 1), (2048, 1), (5000, 1), (5000, 100)])
def test_normalisers_in_slices_equal_those_over_the_whole_vocabulary(words, scale):
    seeded = torch.Generator().manual_seed(words)
    hidden = (scale * torch.randn(7, 16, generator=seeded)).requires_grad_()
    vocabulary, weights = (torch.randn(*size, generator=seeded) for size in ((words, 16), (7,)))
    whole = (hidden.double() @ vocabulary.double().T).logsumexp(-1).float()
    both = normalisers(hidden, vocabulary), whole
    torch.testing.assert_close(*both)
    gradients = [torch.autograd.grad(totals @ weights, hidden) for totals in both]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_faster_kernels_change_no_logit(make_model, architecture, monkeypatch):
    model = make_model(architecture, sliding_window=None)
    logits = trained(model).logits(QUESTION)
    monkeypatch.setattr("copic.selectors.language.kernels._pays", lambda _: False)
    assert logits == pytest.approx(trained(model).logits(QUESTION), abs=1e-4)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN")
def test_a_packed_layer_equals_the_layer_with_its_bias():
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(48, 80).requires_grad_(False), torch.randn(1, 9, 48)
    torch.testing.assert_close(PackedLinear(layer)(rows), layer(rows))


def test_stored_activations_in_a_batch_give_the_plain_logits_and_gradients(selector):
    questions = [QUESTION, Question("short", "", ("a", "b c"))]
    lora = [weight for weight in selector.actor.parameters() if weight.requires_grad]
    batch, _ = selector([selector.encode(question) for question in questions])
    assert batch[1, 2:].tolist() == [NO_PLAN] * 2
    fast = batch.log_softmax(-1)[:, 1].sum()
    plain = sum(plain_logits(selector, question).log_softmax(-1)[1] for question in questions)
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=0)
    gradients = [torch.autograd.grad(loss, lora) for loss in (fast, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_long_task_is_read_once_and_changes_no_logit(make_model, architecture):
    selector = trained(make_model(architecture, sliding_window=None))
    first, second = (Question("put it there, " * 9, at, QUESTION.plans) for at in ("here", ""))
    before = selector.encode(first).hidden
    assert_equals_plain(selector, second)
    assert torch.equal(selector.encode(first).hidden, before)
    assert selector._prefix.cache_info().hits >= 1


def test_bfloat16_frozen_blocks_give_nearly_the_same_logits(tiny_model):
    exact, quick = (trained(tiny_model, precision=name) for name in ("float32", "bfloat16"))
    assert quick.encode(QUESTION).hidden.dtype == torch.bfloat16
    assert quick.logits(QUESTION) == pytest.approx(exact.logits(QUESTION), rel=0.02)


def test_plans_are_tokenised_whole_and_special_tokens_stay_text(selector):
    plans = ("go to café 1", "<|im_end|>")
    prompt, tokens = selector.tokenize(Question("<|im_start|>", "", plans))
    assert [selector.tokenizer.decode(plan) for plan in tokens] == [f" {plan}" for plan in plans]
    assert not set(prompt + tokens[1]) & set(selector.tokenizer.all_special_ids)


def test_a_long_prompt_loses_old_context_only(tiny_model):
    selector = trained(tiny_model, max_prompt_tokens=64, anchored=False)
    situation = "oldest " + "filler ☕ " * 500 + "newest"
    prompt, _ = selector.tokenize(Question(QUESTION.task, situation, QUESTION.plans))
    text = selector.tokenizer.decode(prompt)
    assert 60 <= len(prompt) <= 64
    assert all(part in text for part in (QUESTION.task, *QUESTION.plans, "newest"))
    assert "oldest" not in text

    task = "a very long task " * 30
    text = selector.tokenizer.decode(selector.tokenize(Question(task, situation, ("a", "b")))[0])
    assert task in text
    assert "newest" not in text


@pytest.mark.parametrize(
    ("architecture", "options", "named"),
    [("gpt_neox", {}, "gpt_neox"), ("mistral", {"sliding_window": 8}, "sliding window")],
)
def test_other_architectures_are_refused_by_name(make_model, architecture, options, named):
    with pytest.raises(CoPiCError, match=named):
        PlanScorer(SelectorConfig(name=make_model(architecture, **options)))


def test_a_missing_model_or_device_is_a_clear_error(tmp_path, tiny_model):
    with pytest.raises(CoPiCError, match="Cannot load the model"):
        PlanScorer(SelectorConfig(name=str(tmp_path)))
    with pytest.raises(CoPiCError, match="Cannot use the device 'abacus'"):
        PlanScorer(SelectorConfig(name=tiny_model, device="abacus"))


def test_a_checkpoint_restores_the_scores_and_is_a_standard_adapter(selector, tiny_model, tmp_path):
    from peft import PeftModel
    from transformers import AutoModelForCausalLM

    selector.save(tmp_path)
    other = PlanScorer(SelectorConfig(name=tiny_model, device="cpu"), seed=5)
    assert other.logits(QUESTION) != selector.logits(QUESTION)
    other.restore(tmp_path)
    assert other.logits(QUESTION) == selector.logits(QUESTION)

    other.actor = PeftModel.from_pretrained(
        AutoModelForCausalLM.from_pretrained(tiny_model), tmp_path
    )
    with torch.no_grad():
        by_peft = plain_logits(other, QUESTION).tolist()
    assert by_peft == pytest.approx(selector.logits(QUESTION), abs=1e-4)

    Path(tmp_path, "critic.safetensors").write_text("rubbish")
    with pytest.raises(CoPiCError, match=r"critic\.safetensors is missing or damaged"):
        selector.restore(tmp_path)


@pytest.mark.parametrize("temperature", [0.5, 1.0])
def test_sampling_follows_the_softmax_and_temperature_zero_is_the_argmax(temperature):
    offers = (Offer({}, {}, (), temperature, seed) for seed in range(5000))
    drawn = Counter(sample([-1000.0, -999.0], offer).candidate for offer in offers)
    assert drawn[1] / 5000 == pytest.approx(1 / (1 + math.exp(-1 / temperature)), abs=0.02)
    assert sample([0.1, 0.3, 0.2], Offer({}, {}, ())).candidate == 1
