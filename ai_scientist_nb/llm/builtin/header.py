"""What a GGUF file says of its model, and the context length that follows from it."""

import os
import struct
from pathlib import Path
from typing import Any, BinaryIO

import psutil

# By GGUF's number for each type of value.
FORMATS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
TEXT, LIST = 8, 9
SHORTEST_CONTEXT = 4096
# llama.cpp takes the memory for a whole context when it starts, whether or not a prompt needs it.
MOST_CONTEXT_BYTES = 2 * 2**30


def read_header(weights: Path) -> dict[str, Any]:
    """Return a GGUF file's numbers and texts by name, without its lists. Raise ValueError if it is no such file.

    The gguf package's reader takes many seconds, since it makes arrays for each word of the vocabulary.
    """
    with weights.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ValueError("It is not a GGUF file.")
        try:
            _version, _tensors, count = struct.unpack("<IQQ", file.read(20))
            entries = {_value(file, TEXT): _value(file, _number(file, "I")) for _ in range(count)}
        except (struct.error, KeyError, OSError, OverflowError, MemoryError, RecursionError) as error:
            raise ValueError("Its header cannot be read.") from error
    return {name: value for name, value in entries.items() if value is not None}


def _number(file: BinaryIO, code: str) -> Any:
    return struct.unpack(f"<{code}", file.read(struct.calcsize(code)))[0]


def _value(file: BinaryIO, kind: int) -> Any:
    if kind == TEXT:
        return file.read(_number(file, "Q")).decode(errors="replace")
    if kind != LIST:
        return _number(file, FORMATS[kind])
    kind, count = _number(file, "I"), _number(file, "Q")
    for _ in range(count):
        _value(file, kind)
    return None


def context_length(header: dict[str, Any], weights_bytes: int) -> int:
    """Return the model's own context length in tokens, halved until it fits in half of the memory that is left."""

    def own(name: str, otherwise: int) -> int:
        return int(header.get(f"{header.get('general.architecture')}.{name}") or otherwise)

    heads = own("attention.head_count", 1)
    width = own("attention.head_count_kv", heads) * own("attention.key_length", own("embedding_length", 0) // heads)
    bytes_per_token = own("block_count", 1) * width * 4  # A key and a value, of two bytes each.
    free = int(os.environ.get("MEM_LIMIT") or psutil.virtual_memory().available) - weights_bytes
    tokens = own("context_length", SHORTEST_CONTEXT)
    while tokens > SHORTEST_CONTEXT and tokens * bytes_per_token > min(MOST_CONTEXT_BYTES, free / 2):
        tokens = max(tokens // 2, SHORTEST_CONTEXT)
    return tokens
