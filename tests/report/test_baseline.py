import tomllib

from whostopped.core.study.thresholds import Accepted
from whostopped.report.baseline import as_toml


def test_hidden_characters_are_spelled_out_and_read_back():
    case = 'café "1"\u202e\x9b\u200b\t\n\\'
    text = as_toml([Accepted(case=case)])
    assert text.replace("\n", "").isprintable()
    assert tomllib.loads(text) == {"accepted": [{"case": case, "reason": ""}]}
