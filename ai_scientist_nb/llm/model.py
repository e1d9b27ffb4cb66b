"""A model as the rest of the program sees it: masked prompts in, journalled and budgeted replies out."""

import io
import os
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from ai_scientist_nb.data import masking, study_values
from ai_scientist_nb.data.placeholders import PLACEHOLDER
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.llm.budget import Budget, cost_of
from ai_scientist_nb.llm.providers import model_for, resolve
from ai_scientist_nb.llm.transport import FENCED_CODE, Completion, NoVision, Overflow, Transport
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import digest, fingerprint
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.guidance import guided
from ai_scientist_nb.study.journal import Call, Journal
from ai_scientist_nb.study.records import now
from ai_scientist_nb.study.settings import Settings
from ai_scientist_nb.study.stage import VERIFYING_VARIABLE, Stage

CHARACTERS_PER_TOKEN = 4
# Hosted models may reason at length before they answer, and that counts against the cap.
HOSTED_REPLY_TOKENS = 16_000
OTHER_REPLY_TOKENS = 4_000
SMALLEST_CONTEXT = 1000
TOKENS_PER_IMAGE = 1600
ABOUT_PLACEHOLDERS = (
    "A word and a number in square brackets stand for one withheld value of the data. To use that value, copy its "
    "placeholder exactly, brackets included, and put it in quotes in code, even for a number. "
    "The real value is put back before code runs."
)

_without_vision: set[tuple[str, str | None]] = set()
_asking: dict[str, threading.Lock] = {}
WIDEST_PICTURE = 900


class Picture(NamedTuple):
    """A PNG file, and all the text that is written in it."""

    png: bytes
    labels: Sequence[str]

    @property
    def shows_withheld(self) -> bool:
        """Whether a label holds a withheld value. One that is wrapped over several lines is looked at whole too."""
        return any(masking.mask(text, is_data=True) != text for text in (*self.labels, " ".join(self.labels)))

    def smaller(self) -> "Picture":
        """Return it at a size that can still be read, and costs fewer tokens."""
        from PIL import Image

        image = Image.open(io.BytesIO(self.png))
        image.thumbnail((WIDEST_PICTURE, WIDEST_PICTURE))
        image.save(saved := io.BytesIO(), "png")
        return self._replace(png=saved.getvalue())


class Model:
    """A language model in one role. Threads may share it, and models in different seats answer independently."""

    def __init__(
        self, role: str, settings: Settings, journal: Journal, stage: str, round: int = 0, name: str = "", seat: int = 0
    ) -> None:
        self.name, self.seat = name if name and settings.model != "none" else model_for(role, settings), seat
        self.role, self.settings, self.journal, self.stage, self.round = role, settings, journal, stage, round
        self.budget = Budget(settings, journal)
        self._transport: Transport | None = None
        if (journal.path.parent / layout.SETTINGS).is_file() and not self.is_absent:
            study_values.guard(Study(journal.path.parent))

    @classmethod
    def of(cls, stage: Stage, role: str) -> "Model":
        """Return the model that has this role in a stage."""
        return cls(role, stage.settings, stage.study.journal, stage.name, stage.round)

    def named(self, name: str, seat: int = 0) -> "Model":
        """Return another model in this one's role, under the same journal and budget."""
        return Model(self.role, self.settings, self.journal, self.stage, self.round, name, seat)

    def panel(self, seats: int) -> list["Model"]:
        """Return a model for each seat: this one and those of the `panel` setting, in turn."""
        others = [] if self.is_absent else [name for name in self.settings.panel if name != "none"]
        names = list(dict.fromkeys([self.name, *others]))
        return [self.named(names[seat % len(names)], seat) for seat in range(seats)]

    @property
    def has_vision(self) -> bool:
        """Whether it takes images, which is assumed until it has refused one."""
        blind = self.is_absent or self.is_small or self.name.startswith("gguf:") or not self.settings.vision
        return not blind and (self.name, self.settings.base_url) not in _without_vision

    @property
    def writes_for_readers(self) -> bool:
        """Whether its words go into the paper, so that its placeholders are not put back."""
        return self.role == "writing"

    @property
    def is_absent(self) -> bool:
        return self.name == "none"

    @property
    def is_small(self) -> bool:
        """Whether it is the built-in model, which is offered fewer choices and no analysis to write from scratch."""
        return self.name == "builtin"

    def ask(
        self,
        prompt: str,
        schema: dict[str, Any],
        tokens: int,
        pictures: Sequence[Picture] = (),
        on_text: Callable[[str], None] | None = None,
    ) -> str:
        """Send a prompt and return the reply's text. `tokens` is ample for it, and stops a small model that rambles.

        Every request passes through here, and leaves with placeholders for the values that are withheld. With
        `on_text` the reply is streamed, and that is given all of it that has come so far.
        """
        if os.environ.get(VERIFYING_VARIABLE):
            raise ScientistError(f"The {self.stage} stage has no record of a decision, and a replay asks no model.")
        if pictures and not self.has_vision:
            raise NoVision(f"{self.name} does not take images.")
        if any(picture.shows_withheld for picture in pictures):
            raise NoVision("A figure's labels hold values that are withheld.")
        images = [picture.png for picture in pictures]
        prompt = masking.mask(guided(prompt, self.stage, self.settings.guidance))
        schema = masking.in_each_text(schema, partial(masking.mask, is_data=True), ["enum"])
        # A prompt for fenced code explains placeholders near its start, which the server has read before.
        if schema != FENCED_CODE and any(masking.entry_for(found[0]) for found in PLACEHOLDER.finditer(prompt)):
            prompt += f"\n\n{ABOUT_PLACEHOLDERS}"
        request = digest([self.name, prompt, schema, self.round, self.seat, [fingerprint(image) for image in images]])
        with _asking.setdefault(request, threading.Lock()):
            if paid_for := [call for call in self.journal.calls() if call.request == request and call.complete]:
                return paid_for[-1].reply
            try:
                return self._ask(request, prompt, schema, tokens, images, on_text)
            except NoVision:
                _without_vision.add((self.name, self.settings.base_url))
                raise

    def _ask(
        self,
        request: str,
        prompt: str,
        schema: dict[str, Any],
        tokens: int,
        images: Sequence[bytes],
        on_text: Callable[[str], None] | None,
    ) -> str:
        self._transport = self._transport or Transport(resolve(self.name, self.settings), self.budget)
        endpoint = self._transport.endpoint
        room = HOSTED_REPLY_TOKENS if endpoint.provider.priced_as else OTHER_REPLY_TOKENS
        wanted = tokens if self.is_small else max(tokens, room)
        sent = len(prompt) if self.is_small else len(prompt) + len(str(schema))
        with self.budget.reserving(endpoint, sent // 3 + TOKENS_PER_IMAGE * len(images), wanted) as (cap, stop):
            began = time.monotonic()
            reply = self._transport.complete(prompt, schema, cap, images, on_text)
            truncated = not endpoint.provider.priced_as and _was_truncated(prompt, reply)
            prompt_tokens = reply.prompt_tokens or len(prompt) // CHARACTERS_PER_TOKEN
            generated_tokens = reply.generated_tokens or len(reply.text) // CHARACTERS_PER_TOKEN
            call = Call(
                time=now(),
                stage=self.stage,
                role=self.role,
                model=self.name,
                weights=endpoint.weights if self.is_small else None,
                request=request,
                prompt=prompt,
                images=[fingerprint(image) for image in images],
                reply=reply.text,
                complete=not (truncated or (stop and reply.cut_short)),
                prompt_tokens=prompt_tokens,
                generated_tokens=generated_tokens,
                cost=cost_of(endpoint, self.settings, prompt_tokens, generated_tokens),
                seconds=round(time.monotonic() - began, 2),
            )
            self.journal.append(call)
        if truncated:
            raise Overflow(
                f"{endpoint.name} read only {reply.prompt_tokens:,} tokens of a longer prompt, without saying so. "
                "Start Ollama with OLLAMA_CONTEXT_LENGTH=16384 or more, then run again."
            )
        if stop and reply.cut_short:
            raise stop
        return reply.text


def _was_truncated(prompt: str, reply: Completion) -> bool:
    """Ollama drops what does not fit. The signs are a count too low for the text, or one that just fills a context."""
    read, expected = reply.prompt_tokens or 0, len(" ".join(prompt.split())) / CHARACTERS_PER_TOKEN
    fills_context = any(abs(read - 2**power) <= 2 for power in range(11, 19))
    return read >= SMALLEST_CONTEXT and (read < 0.6 * expected or (fills_context and read < expected))
