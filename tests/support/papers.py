"""A scripted model's reply to the request for a whole paper."""

SECTIONS = ("abstract", "introduction", "methods", "results", "discussion")


def paper(texts=None):
    """`texts` are by passage id, such as "results-2". Any other says nothing, so code's sentences stand in."""
    texts = {"title": "Sex and size", "abstract-1": (texts or {}).get("abstract", "It is brief."), **(texts or {})}
    parts = [f"# {texts['title']}"]
    for section in SECTIONS:
        last = max([1, *(int(name.rpartition("-")[2]) for name in texts if name.startswith(f"{section}-"))])
        parts += [f"## {section.title()}", *(texts.get(f"{section}-{n}", "It is plain.") for n in range(1, last + 1))]
    parts += [f"Caption @{name}: {text}" for name, text in texts.items() if ":" in name]
    return {"paper": "\n\n".join(parts), "answer": texts.get("answer", ""), "keywords": ["size"]}


def writing(texts=None):
    """Answers for `ScriptedModel.by_key`, from a writer that adds nothing when told of an omission."""
    return {"paper": paper(texts), "edits": {"edits": []}}
