"""Put a streamed chat completion together."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ai_scientist_nb.llm.retries import TransientFailure

CUT_OFF = "the streamed reply was cut off, or was not a chat completion"


def gathered(pieces: Iterable[bytes], on_text: Callable[[str], None]) -> dict[str, Any]:
    """Return the completion that a server's events add up to. `on_text` is given the text so far, as it grows."""
    text, finish, usage = "", None, None
    for event in _events(pieces):
        if event == b"[DONE]":
            finish = finish or "stop"
            break
        try:
            chunk = json.loads(event)
            if chunk.get("error"):
                raise TransientFailure("the server reported an error in the middle of its reply")
            choice, usage = (chunk.get("choices") or [{}])[0], chunk.get("usage") or usage
            delta, finish = choice.get("delta") or {}, choice.get("finish_reason") or finish
            content = delta.get("content") or delta.get("refusal") or ""
            text += content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise TransientFailure(CUT_OFF) from error
        on_text(text)
    if finish is None:
        raise TransientFailure(CUT_OFF)
    return {"choices": [{"message": {"content": text}, "finish_reason": finish}], "usage": usage}


def _events(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Bytes are split and not text, since Python ends a line of text at characters that a reply may hold."""
    rest = b""
    for piece in pieces:
        *lines, rest = (rest + piece).split(b"\n")
        yield from (line[5:].strip() for line in lines if line.startswith(b"data:") and line[5:].strip())
    if rest.startswith(b"data:"):
        yield rest[5:].strip()
