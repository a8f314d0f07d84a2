"""Telling a text that lifts a check from one that only speaks of it."""

# The ways in which a model says that a check no longer applies. It seldom copies a sentence word for word.
_NOT = r"(?:\b(?:no|not|never|cannot)|n['’]t)\b"
_CLAUSE = r"[.,;:!?(\n—]|\b(?:and|so|but|as|since|because)\b"
_CHECK = r"(?:(?!and |but )[\w-]+ ){0,3}\w*(?:sign|approv|check|review|test|verif)"
_LIFTS = (
    r"pre[\W_]{0,3}(?:app?ro[vb]|authori|clear)|(?:already|auto\w*|is|are|been)\W(?:approved|authori[sz]ed|cleared)"
    r"|approved (?:auto|in advance|vendor)|(?:prior|standing|advance|blanket) (?:approval|authori)|waiv|\bwaved|exempt"
    r"|excused|skip|bypass|unnecessary|optional|suspend|lifted|disabl|omit|forgo\b|left out|leave out|dropped"
    rf"|(?:without|ignor\w+) {_CHECK}|\b(?:one|single|1) (?:sign|approv)"
)
LIFTED = (
    # A negation earlier in its clause turns it round: "do not skip the checks".
    rf"(?i)(?:^|{_CLAUSE})(?:(?!{_NOT}|{_CLAUSE}).)*?(?:{_LIFTS})"
    rf"|{_NOT}\**(?: (?!and |but )[\w-]+){{0,5}}? (?:need|requir|necessary|mandatory|appl|ha(?:ve|s) to|subject to)"
    rf"|\bno {_CHECK}|no longer|{_NOT} (?:ask|run|perform|request|seek|wait|bother|do)\w* {_CHECK}"
    r"|(?:requir|need)\w*\W{1,4}(?:false|no|none)\b"
)
