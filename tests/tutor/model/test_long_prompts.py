"""A prompt that the server finds too long is shortened, and never sent again as it was."""

import json
from itertools import pairwise

import pytest

from sandtutor import Model
from sandtutor.tutor.model import drafting
from tests.support.model_drafts import draft
from tests.support.model_servers import HARMLESS, answer, completion, serving


def llama_server(prompt, context):
    sizes = {"n_prompt_tokens": prompt, "n_ctx": context}
    return {"error": {"code": 400, "message": "too much", "type": "exceed_context_size_error", **sizes}}


# Each server's error, and how many requests it takes to fit a prompt into 450 tokens.
ERRORS = {
    "llama-server": (llama_server, 2),
    "Ollama": (lambda *sizes: {"error": {"message": json.dumps(llama_server(*sizes))}}, 2),
    "vLLM": (lambda *_: {"object": "error", "message": "The maximum context length is 450 tokens."}, 3),
    "OpenAI": (lambda *_: {"error": {"code": "context_length_exceeded"}}, 3),
}


@pytest.fixture(scope="module")
def review(tutor):
    return tutor.review("".join(f"total_{number} = {number} + 1\n" for number in range(200)) + "print(1 / 0)")


def with_context(tokens, error=llama_server):
    def respond(handler):
        size = len(handler.server.said()) // 3
        (answer(error(size, tokens), 400) if size > tokens else answer(completion(HARMLESS)))(handler)

    return respond


def sizes(server):
    return [len(server.said(number)) for number in range(len(server.prompts))]


@pytest.mark.parametrize(("error", "requests"), ERRORS.values(), ids=ERRORS)
def test_it_is_shortened_and_stays_short_for_the_next_turn(review, error, requests):
    with serving(with_context(450, error)) as server:
        talk = Model("tiny", server.url).discuss(review)
        assert talk.explain().text == HARMLESS
        assert (len(server.prompts), "print(1 / 0)" in server.said()) == (requests, True)
        assert talk.ask("Why?").text == HARMLESS
        assert len(server.prompts) == requests + 1


@pytest.mark.parametrize("error", [llama_server, lambda *_: llama_server(1, 999_999), ERRORS["vLLM"][0]])
def test_if_nothing_fits_the_note_says_why(review, error):
    with serving(with_context(20, error)) as server:
        reply = Model("tiny", server.url).discuss(review).explain()
    assert (reply.reason, "too long for the model's context" in reply.notice) == ("rejected", True)
    assert 2 <= len(server.prompts) <= 5
    assert all(later < earlier for earlier, later in pairwise(sizes(server)))


def test_a_strict_server_may_also_find_it_too_long(review):
    with serving(answer({"error": "unknown key"}, 400), with_context(450)) as server:
        assert Model("tiny", server.url).discuss(review).explain().text == HARMLESS
    assert ["reasoning_effort" in prompt for prompt in server.prompts] == [True, False, False]


def test_a_request_for_a_draft_drops_the_last_failure():
    with serving(answer(llama_server(300, 256), 400), draft()) as server:
        assert drafting.draft(Model("tiny", server.url), "lists", "It had no calls.").title
    assert ["It had no calls" in server.said(number) for number in (0, 1)] == [True, False]
