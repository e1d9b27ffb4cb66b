"""Words that claim a method is better, or complete, for studies that have scores and no verdicts."""

import re

from ai_scientist_nb.audit.wording import CITES, asserted

GAIN = re.compile(
    r"(?i)\b(?:outperform\w*|beat(?:s|en|ing)?|surpass\w*|outscor\w*|excee(?:d|ds|ded|ding)(?= the \w* ?baseline)"
    r"|(?:better|stronger|more accurate(?:ly)?|ahead) (?:\w+ ){0,3}?(?:than|of)|superior|edged?(?: out| past)"
    r"|improv(?:e|es|ed|ing|ements?) (?:\w+ ){0,3}?(?:on|upon|over|relative to|compared)"
    r"|(?:gain|advantage|lead|edge)s? (?:\w+ ){0,3}?over"
    r"|(?:lower|smaller|higher|greater) (?:\w+ ){0,2}?(?:error|loss|score|accuracy|R?MSE|MAE|AUC)s? than"
    r"|(?:reduc|cut|lower)\w* (?:the )?(?:\w+ ){0,2}?(?:error|R?MSE|MAE|loss)"
    r"|(?:clear|large|small|modest|substantial|real|marked|slight|significant) (?:gain|improvement)s?)\b"
)
SKILL = re.compile(
    r"(?i)\b(?:(?:accurately|reliably|successfully) (?:predict|estimat|classif|recover)\w*"
    r"|(?:predict|estimat|classif|recover)\w* (?:[\w-]+ ){0,4}?(?:accurately|reliably|well)"
    r"|(?:learn(?:ed|t|s)|captur(?:ed|es)|found|finds|extract(?:ed|s)|carr(?:y|ies|ied)|contain(?:s|ed)?) "
    r"(?:[\w-]+ ){0,3}?(?:signal|structure|patterns?)"
    r"|(?:good|strong|excellent|high|useful|real) (?:\w+ )?(?:performance|accuracy|skill|predictive power))\b"
)
LEADING = re.compile(
    r"(?i)\bstate[- ]of[- ]the[- ]art\b|\bbest (?:\w+ )?(?:yet|to date|ever)\b"
    r"|\b(?:outperform\w*|beat\w*|surpass\w*|better than|improv\w+ (?:on|upon|over)) (?:[\w-]+ ){0,3}?"
    r"(?:published|previous|prior|earlier|existing|source)\b"
)
HELPS = re.compile(
    r"(?i)\b(?:improv(?:es|ed)|help(?:s|ed)|contribut(?:es|ed)|matter(?:s|ed)|hurts?|degrad(?:es|ed)|worsen(?:s|ed)"
    r"|(?:is|was|proved) (?:essential|necessary|crucial|critical|important|beneficial|key))\b"
)
BUILT = re.compile(
    r"(?i)\b(?:implement(?:s|ed)|incorporat(?:es|ed)|includ(?:es|ed)|us(?:es|ed)|appl(?:y|ies|ied)|verified)\b"
)
WHOLE = re.compile(
    r"(?i)\b(?:(?:full|complete|faithful)(?:l?y)? (?:\w+ )?(?:re)?implement\w*|implement\w* (?:[\w-]+ ){0,4}?in full"
    r"|(?:all|every|each)(?: of)?(?: the| its)? (?:\w+ )?(?:concepts?|components?) (?:\w+ ){0,2}?"
    r"(?:implemented|verified|passed|present)|(?:implemented|verified) (?:all|every|each)\b)"
)
OURS = re.compile(r"(?i)\b(?:we|our|ours|selected|winning|winner|this (?:method|study|work))\b")
DENIAL = re.compile(r"(?i)\b(?:but|though|although|while|whereas|yet|and) (?:[\w’']+ ){0,4}?(?:not|no)\b.*")
OBJECT_DENIED = re.compile(r"(?i)\b(?:no|neither|none|nothing|little)\b")


def claimed(pattern: re.Pattern[str], sentence: str) -> str | None:
    """Return what `asserted` does, except that a citation does not excuse a sentence that is about this work."""
    if OURS.search(sentence):
        sentence = CITES.sub("source", sentence.replace("[@", "@"))
    words = asserted(pattern, sentence)
    return None if words and OBJECT_DENIED.search(words) else words


def without_denials(sentence: str) -> str:
    """Return the sentence up to a clause such as "but not the strong one"."""
    return DENIAL.sub("", sentence)


def names(sentence: str, name: str) -> bool:
    """Return whether the sentence holds this name as a whole word."""
    return bool(re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", sentence))
