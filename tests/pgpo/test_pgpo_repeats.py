"""What a model does when its likeliest action has just been rejected."""

from itertools import islice, product

import pytest
import torch
from boxes import QUICK, Blind

from copic import Config, PGPOAgent
from copic.core.records import Step
from copic.models import load_model
from copic.pgpo.generation import Generator, Request
from copic.pgpo.second_thoughts import likely_replies
from copic.pgpo.weights import Backbone
from copic.play.contracts import Turn

PROMPT = [5, 6, 7]


def test_replies_come_in_the_order_of_their_last_departure_from_the_greedy_way(chat_model):
    model = load_model(chat_model)
    model.lm_head.weight.data *= 100

    @torch.no_grad()
    def likeliest(tokens):
        best = model(torch.tensor([PROMPT + tokens])).logits[0, -1].log_softmax(-1).topk(4)
        return list(zip(best.values.tolist(), best.indices.tolist(), strict=True))

    def reply(ranks):
        """With its log-likelihood up to the last token that was not the likeliest."""
        tokens, total, departed = [], 0, 0
        for rank in ranks:
            chance, token = likeliest(tokens)[rank]
            tokens, total = [*tokens, token], total + chance
            departed = total if rank else departed
        return departed, tokens

    expected = [tokens for _, tokens in sorted(map(reply, product(range(4), repeat=3)))][::-1]
    request = Request(PROMPT, lambda tokens: len(tokens) == 3)
    replies = likely_replies(Generator(model, remembered=1), request)
    assert list(islice(replies, 100)) == expected


@pytest.fixture
def stubborn(chat_model, monkeypatch):
    """Makes actors whose model is shown the same chat whatever has happened."""
    monkeypatch.setattr("copic.pgpo.chat.Chat.prompt", lambda *_: PROMPT)

    def make(exploring=False, **settings):
        config = Config(pgpo=QUICK | {"plan": "none"} | settings)
        return Backbone(chat_model, Blind(), config).actor(exploring=exploring)

    return make


def actions_of(actor, rejections):
    past = []
    for rejected in rejections:
        move = actor.act(Turn("coin", {}, {}, tuple(past)))
        past.append(("", Step(action=move.action, text="", reward=0, rejected=rejected)))
    return [step.action for _, step in past]


def test_a_rejected_action_is_not_tried_again_until_another_is_accepted(stubborn):
    first, second, third, fourth = actions_of(stubborn(), ["no", "no", None, None])
    assert len({first, second, third}) == 3
    assert fourth == first


def test_with_no_other_reply_in_reach_it_goes_back_to_the_likeliest(stubborn):
    taken = actions_of(stubborn(), ["no"] * 7)
    assert len(set(taken[:4])) == 4
    assert taken[4:] == taken[:1] * 3


@pytest.mark.parametrize("settings", [{"repeats": True}, {"exploring": True}], ids=str)
def test_it_can_be_left_to_repeat_itself(stubborn, settings):
    assert len(set(actions_of(stubborn(**settings), ["no"] * 3))) == 1


@pytest.mark.usefixtures("stubborn")
def test_a_conversation_learns_of_a_rejection_from_the_info(chat_model):
    env, domain = Blind().make_env(), Blind()
    observation, _ = env.reset(options={"task": domain.tasks("train")[0]})
    conversation = PGPOAgent(domain, model=chat_model, config=Config(pgpo=QUICK)).converse()
    first = conversation.act(observation)
    observation, *_, info = env.step(first)
    assert conversation.act(observation, info) != first
