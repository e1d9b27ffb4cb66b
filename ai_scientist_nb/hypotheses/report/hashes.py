"""The hashes by which a reader matches a paper to the plan that was registered."""

from ai_scientist_nb.study.experiments import title
from ai_scientist_nb.study.lock import SHOWN_DIGITS, Lock


def plan_hashes(lock: Lock) -> str:
    """Return the hash that each experiment's preregistration shows, and that of any later version, in words."""
    return " ".join(
        _sentences(each, f" of {title(number)}" if lock.follow_ups else "")
        for number, each in enumerate(lock.experiments, 1)
    )


def _sentences(lock: Lock, whose: str) -> str:
    where = "" if lock.on_existing_data else ", as in the preregistration"
    first = f"The SHA-256 hash of the locked plan{whose} begins {lock.registered.sha256[:SHOWN_DIGITS]}{where}."
    if lock.current.sha256 == lock.registered.sha256:
        return first
    return f"{first} With what was filled in or changed afterwards, it begins {lock.current.sha256[:SHOWN_DIGITS]}."
