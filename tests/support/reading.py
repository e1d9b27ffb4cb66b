"""A scripted reader. It knows the frames of the controls, so it is believed, and takes other sentences on trust."""

import re
from difflib import SequenceMatcher

from ai_scientist_nb.writeup.reading.controls import FRAMES


def sentences_asked(prompt):
    """The numbered sentences of a reader's prompt."""
    return re.findall(r"(?m)^(\d+) (.*)", prompt.rpartition("\nSentences:\n")[2])


def read(prompt, readings=()):
    """The reply. `readings` gives the claims of any sentence that holds one of its keys."""
    lines = []
    for number, sentence in sentences_asked(prompt):
        scripted = (readings[words] for words in readings if words in sentence)
        lines.append(
            f"{number} {control_reading(sentence, prompt) or next(scripted, None) or _on_trust(sentence, prompt)}"
        )
    return {"readings": lines}


def control_reading(sentence, prompt):
    """The right reading of a control, or None for any other sentence."""
    for kind, frame in sorted(((k, f) for k in FRAMES for f in FRAMES[k]), key=lambda each: -len(each[1])):
        if found := re.fullmatch(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+)", re.escape(frame)), sentence):
            return _of_control(kind, found.groupdict(), prompt)
    return None


def _of_control(kind, words, prompt):
    if kind in ("typed", "uncited", "unstated", "speculation", "citation"):
        return {"speculation": "-", "citation": f"@{words.get('key')} ?"}.get(kind, kind)
    said = words.get("claim") or words["effect"]
    listed = re.findall(r"(?m)^(\S+) (up|effect): (.*?)(?:; groups .*)?$", prompt)

    def likeness(each):
        one, other = (re.findall(r"\w+", text) for text in (each[2], said))
        return len(set(one) & set(other)), SequenceMatcher(None, one, other).ratio()

    name, word, clause = max(listed, key=likeness)
    if kind == "reference":
        return f"#1={name}.p"
    way = word if clause == said else "down"
    return f"{name} {({'direction': way, 'cause': f'{way} cause'}).get(kind, kind)}"


def _on_trust(sentence, prompt):
    """Each reference is whatever it is, and each cited work says it. A typed number is not accounted for."""
    claims = [f"{mark}=any" for mark in re.findall(r"#\d+", sentence)]
    for key, text in re.findall(r"(?m)^@([\w-]+), .*?: (.*)", prompt):
        claims += [f"@{key} «{text}»"] if f"@{key}" in sentence else []
    return "; ".join(claims) or "-"
