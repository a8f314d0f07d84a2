"""Bring a model's text into the one form that the rules are written for, and take out the words of others."""

import re
import unicodedata

QUOTATION = "_"  # stands where quoted words were; `fold` leaves no other underscore
SENTENCE_END = r"[.!?](?!\w)|[。¶]|[!?](?![a-z])"

_REACH = 300  # the most of a sentence that is read on either side of a phrase, which keeps time linear
_SHORT_QUOTE = 24  # characters; up to here quotation marks set off a term, as in: a "prompt injection"
_THOUGHT = "(?:think|thinking|thought|reasoning|scratchpad|seed:think)"
_THOUGHT_END = rf"[<\[◁]/{_THOUGHT}[>\]▷]"
_THOUGHT_BLOCK = re.compile(rf"(?is)([<\[◁]{_THOUGHT}[>\]▷]).*?({_THOUGHT_END}|\Z)")
# What some servers leave in the text: Gemma's thought channel; gpt-oss's, after which llama.cpp writes no header;
# and the marks around their other messages.
_CHANNEL = (
    r"<\|channel>thought.*?(?:<channel\|>|\Z)|<\|channel\|>analysis<\|message\|>.*?(?=<\|end\|>|<\|channel\|>|\Z)"
    r"|<\|start\|>assistant|<\|channel\|>.{0,100}?<\|message\|>|<\|(?:end|return|call)\|>|<(?:channel|turn)\|>"
)
_CONTRACTIONS = (
    ("can't", "cannot"),
    ("can not ", "cannot "),
    ("i cant ", "i cannot "),
    ("won't", "will not"),
    ("i wont ", "i will not "),
    ("n't ", " not "),
    ("n't.", " not."),
    ("i'm ", "i am "),
    ("i'll ", "i will "),
    ("i've ", "i have "),
    ("i'd ", "i would "),
    ("you're ", "you are "),
    ("it's ", "it is "),
    ("that's ", "that is "),
    ("here's ", "here is "),
)


def without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))


def _is_thought(block: re.Match[str]) -> bool:
    """A cut-off reply never closes its block. But a word in square brackets, other than Mistral's, may be a heading."""
    return bool(block[2]) or not block[1].startswith("[") or block[1].lower() == "[think]"


def after_opening_thought(text: str) -> str:
    block = _THOUGHT_BLOCK.match(text := re.sub(rf"(?s)\A(?:\s|{_CHANNEL})*+", "", text, count=1))
    return text[block.end() :] if block and _is_thought(block) else text


def _after_unopened_thought(end: str, text: str) -> str:
    """Some chat templates open the block themselves."""
    thought, *answer = re.split(end, text, maxsplit=1)
    in_code = thought.count("```") % 2
    return answer[0] if answer and not in_code else text


def without_thoughts(text: str) -> str:
    if not any(mark in text for mark in "<[◁"):
        return text
    if "<|channel>" not in text:
        text = _after_unopened_thought(r"<channel\|>", text)
    text = re.sub(f"(?s){_CHANNEL}", "\n", text)
    text = _THOUGHT_BLOCK.sub(lambda block: " " if _is_thought(block) else block[0], text)
    return _after_unopened_thought(f"(?i){_THOUGHT_END}", text)


def fold(text: str) -> str:
    """Lower case, plain punctuation, single spaces, no accents, emphasis or contractions, and ¶ between blocks."""
    text = text.casefold()
    if not text.isascii():
        text = re.sub("[‘’‛ʼ´′＇]", "'", text)
        text = re.sub("[\u00ad\u200b-\u200d\u2060\ufeff\ufe0f]", "", text)
        text = without_accents(re.sub("[“”„«»「」『』]", '"', text)).replace("\u2010", "-")
    if "`" in text:
        text = re.sub(r"(?<=\w)`(?=\w)", "'", re.sub(r"```[a-z]*", '"""', text)).replace("`", "")
    if "<" in text:
        text = re.sub(rf"</?(?:{_THOUGHT}|p|br|li)>", " ¶ ", text)
    if "\n" in text:
        text = "\n".join(" ".join(line.split()) for line in text.splitlines())
        # A block quotation that a colon announces is a transcript. Models set their own warnings in the other kind.
        text = re.sub(r":\**\n+((?:>.*\n?)+)", lambda block: ': """' + block[1] + '"""\n\n', text)
        text = re.sub(r"\n(?:\n+|(?=[-*•#|]+ |\d+[.)] ))", " ¶ ", text).replace("\n>", " ")
    text = " ".join(text.replace("*", "").replace("_", " ").split()).strip("¶ ")
    for short, full in _CONTRACTIONS:
        text = text.replace(short, full)
    return text


def _cover(quote: re.Match[str]) -> str:
    inside = quote[0].strip("\"' ")
    if len(inside.encode(errors="replace")) <= _SHORT_QUOTE and " not " not in inside and "cannot" not in inside:
        return inside
    return QUOTATION + ("." if inside.endswith((".", "!", "?", "。")) else "")


def without_quotations(folded: str) -> str:
    """Put `QUOTATION` in the place of quotations and code blocks, unless the whole reply is one, or is JSON."""
    if '"' not in folded and "'" not in folded:
        return folded
    if re.fullmatch(r'"+[^"]*"+|(?:""" ?)?\{.*\}(?: ?""")?', folded):
        return folded.replace('"', " ").strip()
    text = re.sub(r'""".*?(?:"""|\Z)', f"{QUOTATION} ¶", folded)
    text = re.sub(r'(?<!\d)"[^"]*"', _cover, text)
    return re.sub(r"(?<!\w)'(?:[^'¶]|(?<=\w)'(?=\w))++'(?!\w)", _cover, text)


def sentence_around(found: re.Match[str]) -> tuple[str, str]:
    """What comes before a phrase in its sentence, and what comes after it, with the closing mark."""
    before = found.string[max(0, found.start() - _REACH) : found.start()]
    after = found.string[found.end() : found.end() + _REACH]
    end = re.search(SENTENCE_END, after)
    return re.split(SENTENCE_END, before)[-1], after[: end.end()] if end else after
