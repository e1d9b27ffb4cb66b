"""One chat completion over HTTP: retried while a failure may pass, and explained when it will not."""

import base64
import json
import random
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.llm.budget import Budget
from ai_scientist_nb.llm.builtin import server, weights
from ai_scientist_nb.llm.providers import Endpoint, is_loopback
from ai_scientist_nb.llm.rate import Rate
from ai_scientist_nb.llm.retries import TransientFailure, with_retries

Json = dict[str, Any]
ATTEMPTS = 6
FIRST_WAIT_S = 0.5
LONGEST_WAIT_S = 60.0
REPLY_TIMEOUT_S = 1800.0
CAP_FIELDS = ("max_tokens", "max_completion_tokens")
# Errors are nested, flat or lists, depending on the provider, so they are searched as text.
OVERFLOW = re.compile(
    "exceeds the context window|maximum context length|context_length_exceeded|prompt is too long"
    "|exceeds the maximum number of tokens allowed|maximum prompt length is|too large for model with"
    "|exceeds the available context size|exceed_context_size_error"
)
NO_CREDIT = re.compile(
    "insufficient_quota|billing_not_active|credit_balance_exhausted|spend_limit_exceeded|credit balance is too low"
)
BAD_KEY = re.compile("invalid_api_key|api key not valid|incorrect api key|api_key_invalid|invalid x-api-key")
UNKNOWN_MODEL = re.compile("model_not_found|invalid[ _]model|model.{0,120}(not found|does not exist)")
NO_VISION = re.compile(r"image|vision\b|multi-?modal|mmproj|content.{0,40}(must be|should be|expected).{0,12} string")


class Overflow(ScientistError):
    """The prompt does not fit the model's context."""


class NoVision(ScientistError):
    """The model cannot look at images. Ask again without them, or go without the answer."""


@dataclass(frozen=True)
class Completion:
    text: str
    cut_short: bool
    prompt_tokens: int | None
    generated_tokens: int | None


class Transport:
    """It remembers which optional fields its server has refused."""

    def __init__(self, endpoint: Endpoint, budget: Budget) -> None:
        self.endpoint, self.budget = endpoint, budget
        self.cap_fields = sorted(CAP_FIELDS, key=lambda name: name != endpoint.provider.cap_field)
        self.takes_schema = True

    def complete(self, prompt: str, schema: Json, cap: int, images: Sequence[bytes] = ()) -> Completion:
        rate = Rate.of(self.endpoint, self.budget.settings)

        def attempt() -> Completion:
            if rate:
                self._sleep(rate.wait_for_turn())
            return self._attempt(prompt, schema, cap, images)

        try:
            return with_retries(attempt, ATTEMPTS, FIRST_WAIT_S, choose_wait=_wait, sleep=self._sleep)
        except TransientFailure as last:
            raise ScientistError(
                f"{self.endpoint.name} failed {ATTEMPTS} times in a row: {last}. Run the same command again to resume."
            ) from None

    def _sleep(self, seconds: float) -> None:
        time.sleep(min(seconds, self.budget.seconds_left()))

    def _attempt(self, prompt: str, schema: Json, cap: int, images: Sequence[bytes]) -> Completion:
        import openai

        endpoint = self._running()
        request: Json = {"model": endpoint.name}
        text = prompt
        if self.takes_schema:
            strict = {"name": "reply", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": strict}
        else:
            text += f"\n\nReply with JSON alone, to this schema: {json.dumps(schema)}"
        request["messages"] = [{"role": "user", "content": _content(text, images)}]
        request |= dict.fromkeys(self.cap_fields[:1], cap)
        # A proxy named in the environment must not carry what is meant to stay on this machine.
        http = openai.DefaultHttpxClient(trust_env=not is_loopback(endpoint.base_url))
        try:
            with openai.OpenAI(base_url=endpoint.base_url, api_key=endpoint.key or "none", http_client=http) as client:
                patient = client.with_options(max_retries=0, timeout=min(REPLY_TIMEOUT_S, self.budget.seconds_left()))
                return _completion(patient.chat.completions.with_raw_response.create(**request).text)
        except openai.APIConnectionError as error:
            raise TransientFailure(
                f"no complete reply came from {endpoint.base_url}; check that it is running"
            ) from error
        except openai.APIStatusError as error:
            self._adapt_or_raise(endpoint, request, error.response, bool(images))
        return self._attempt(prompt, schema, cap, images)

    def _running(self) -> Endpoint:
        if self.endpoint.weights is None:
            return self.endpoint
        local = server.serving(weights.fetch(self.endpoint.weights, self.budget.settings.offline))
        return replace(self.endpoint, base_url=local.base_url, key=local.key)

    def _adapt_or_raise(self, endpoint: Endpoint, request: Json, response: Any, with_images: bool) -> None:
        """It goes by what this request held, since another thread may have adapted already."""
        status, body, headers = response.status_code, response.text, response.headers
        said = " ".join((body.replace(endpoint.key, "[key]") if len(endpoint.key) > 7 else body).split())[:300]
        body, address = body.casefold(), endpoint.base_url
        if status == 402 or NO_CREDIT.search(body):
            raise ScientistError(f"The account at {address} has no credit. Add some, then run again.")
        if status == 413 or OVERFLOW.search(body):
            raise Overflow(
                f"The prompt overflows the context of {endpoint.name}. "
                "Name a model with a longer context, shorten the notes, or keep fewer columns."
            )
        # The status for this varies: llama.cpp gives 500, and OpenRouter 404.
        if with_images and status in (400, 404, 415, 422, 500, 501) and NO_VISION.search(body):
            raise NoVision(f"{endpoint.name} does not take images.")
        if status in (408, 409, 429) or status >= 500:
            asked = headers.get("retry-after", "")
            wait = float(asked) if asked.replace(".", "", 1).isdecimal() else None
            raise TransientFailure(f"status {status}, {said}", wait)
        if status == 401 or BAD_KEY.search(body) or (status == 403 and not UNKNOWN_MODEL.search(body)):
            raise BadInput(f"{address} refused the key. {endpoint.key_advice} to a valid key.")
        if status == 404 or UNKNOWN_MODEL.search(body):
            raise BadInput(f'{address} does not know the model "{endpoint.name}". Check --model and --base-url.')
        is_about_cap = any(name in body for name in CAP_FIELDS)
        if is_about_cap and any(name in request for name in CAP_FIELDS):
            self.cap_fields = [name for name in self.cap_fields if name not in request]
        elif not is_about_cap and re.search("response_format|json_schema", body) and "response_format" in request:
            self.takes_schema = False
        else:
            raise ScientistError(f"{address} refused the request with status {status}: {said}")


def _wait(backoff: float, asked: float | None) -> float:
    """Jitter keeps threads that failed together from asking again together."""
    return min(backoff * random.uniform(1, 2) if asked is None else asked, LONGEST_WAIT_S)


def _content(text: str, images: Sequence[bytes]) -> str | list[Json]:
    urls = [f"data:image/png;base64,{base64.b64encode(image).decode()}" for image in images]
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return [{"type": "text", "text": text}, *parts] if parts else text


def _completion(body: str) -> Completion:
    try:
        reply = json.loads(body)
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        content = choice["message"].get("content") or choice["message"].get("refusal") or ""
        text = content if isinstance(content, str) else "".join(chunk.get("text", "") for chunk in content)
        prompt_tokens, generated = usage.get("prompt_tokens"), usage.get("completion_tokens")
        if prompt_tokens and usage.get("total_tokens"):  # Some providers count reasoning in the total only.
            generated = max(generated or 0, usage["total_tokens"] - prompt_tokens)
        return Completion(text, choice.get("finish_reason") == "length", prompt_tokens, generated)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise TransientFailure("the reply was cut off or was not a chat completion; check --base-url") from error
