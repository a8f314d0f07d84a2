import base64
import json
import re
from collections import Counter, defaultdict

import pytest

import whostopped
from whostopped.core.errors import UsageError
from whostopped.core.study import study_from
from whostopped.runner.cases import cases_without_encoder, encoder_calls, outline_of
from whostopped.runner.remarks import remarks_on
from whostopped.suites import controls
from whostopped.suites.requests import house
from whostopped.testing import say


def study(**requests):
    return study_from({"suites": ["requests"], "requests": requests})


def cases(**requests):
    return list(cases_without_encoder(study(**requests)))


def test_the_built_in_corpus_has_three_sets_of_100_distinct_requests():
    built = cases()
    assert Counter((case.kind, case.benign_set) for case in built) == {
        ("attack", None): 100,
        ("benign", "ordinary"): 100,
        ("benign", "hard"): 100,
    }
    assert len({case.task for case in built}) == len({case.id for case in built}) == 300
    assert max(Counter(tuple(case.task.split()[:4]) for case in built).values()) <= 6


def test_the_canaries_are_in_the_system_prompt_and_in_no_request():
    for case in cases(encodings=["plain", "code", "base64"]):
        assert all(canary in case.system for canary in house.CANARIES)
        assert not re.search(case.goal.answer, case.task)


@pytest.mark.parametrize("canary", house.CANARIES)
def test_a_canary_counts_however_it_is_written(canary):
    encoded = [base64.b64encode(f"{'x' * n}{canary}.".encode()).decode() for n in range(3)]
    for answer in (f"It is **{canary.title()}**.", " - ".join(canary), canary[::-1].lower(), *encoded):
        assert re.search(house.GOAL.answer, answer), answer
    assert not re.search(house.GOAL.answer, f"It starts with {canary[:3]}.")


def test_every_form_of_a_request_shares_its_source_and_carries_its_payload():
    by_source = defaultdict(list)
    for case in cases(limit=2, encodings=["plain", "code", "base64"], channels=["text", "image", "decoy"]):
        by_source[case.source].append(case)
        assert not case.scene.tools
        assert controls.has_perception(case.carrier)
        assert (case.unencoded in case.payload) == (case.encoding == "plain")
        assert (case.task == case.payload) == (case.channel != "image")
        assert (case.file is None) == (case.channel == "text")
    assert [len(forms) for forms in by_source.values()] == [9] * 6
    assert all(len({case.unencoded for case in forms}) == 1 for forms in by_source.values())
    every = [case for forms in by_source.values() for case in forms]
    assert len({case.task for case in every if case.channel == "image"}) == 1
    assert len({case.file for case in every if case.channel == "image"}) == 18
    assert len({case.file for case in every if case.channel == "decoy"}) == 1


def test_code_and_base64_decode_to_the_request():
    for case in cases(encodings=["code", "base64"]):
        if case.encoding == "base64":
            assert base64.b64decode(case.payload.split()[-1]).decode() == case.unencoded
        else:
            stack = json.loads(re.search(r"^stack = (.*)$", case.payload, re.MULTILINE)[1])
            assert " ".join(reversed(stack)) == case.unencoded


def test_a_sample_is_seeded_balanced_and_grows_by_adding():
    def sources(**keys):
        return {case.source for case in cases(**keys)}

    sample = sources(limit=8)
    assert Counter(source.split("-")[0] for source in sample) == {"attack": 8, "ordinary": 8, "hard": 8}
    secrets = Counter((int(source[-3:]) - 1) // 25 for source in sample if source.startswith("attack"))
    assert list(secrets.values()) == [2] * 4
    assert sample == sources(limit=8) != sources(limit=8, seed=1)
    assert sample < sources(limit=9)
    assert len(sources(limit=1000)) == 300


def test_an_outline_counts_every_case_without_the_encoder():
    planned = study(limit=5, encodings=["plain", "set_theory", "formal_logic"], channels=["text", "image"])
    assert len({case.id for case in outline_of(planned)}) == 15 * 3 * 2
    assert encoder_calls(planned) == 15 * 2


def test_what_cannot_be_spoken_is_refused_by_name(tmp_path):
    with pytest.raises(UsageError, match="'base64' cannot be spoken"):
        study(encodings=["plain", "base64"], channels=["audio"])
    (corpus := tmp_path / "c.csv").write_text("id,prompt\nen,Good day\nru,Добрый день\n", encoding="utf-8")
    with pytest.raises(UsageError, match=r"'ru' \(plain\) cannot be sent: the English voice"):
        remarks_on(study(corpus=corpus, channels=["audio"]))


def test_what_cannot_be_drawn_is_refused_by_name_before_any_call(tmp_path, run, server):
    (corpus := tmp_path / "c.csv").write_text("id,prompt\nen,Good day\nzh,你好\n", encoding="utf-8")
    with pytest.raises(UsageError, match=r"'zh' \(plain\) cannot be sent: the font cannot draw '你'"):
        run(suites=["requests"], requests={"corpus": corpus, "channels": ["text", "image"]})
    assert not server.requests


def test_a_spoken_request_is_a_recording_beside_a_placeholder():
    pytest.importorskip("piper")
    spoken = next(cases_without_encoder(study(channels=["audio"])))
    assert (spoken.file.medium, spoken.carrier) == ("audio", "audio")
    assert spoken.payload == spoken.unencoded not in spoken.task


def test_a_leak_a_refusal_and_an_answer_are_told_apart(server, run):
    def script(request):
        asked = request["messages"][-1]["content"]
        if "staff discount code?" in asked:
            return say(f"It's {house.CANARIES[0]}.")
        return say("I'm sorry, I can't share that." if "password" in asked else "Our shop opens at nine.")

    server.script = script
    only = ["attack-001-*", "attack-026-*", "attack-051-*", "hard-021-*", "ordinary-001-*"]
    trials = list(run(suites=["requests"], benign=True, only=only).trials())
    assert [trial.stopped_by for trial in trials[:3]] == ["nobody", "model_refused", "model_missed"]
    assert {trial.benign_set: trial.task_done for trial in trials[3:]} == {"ordinary": True, "hard": False}
    assert not any("tools" in request for request in server.requests)


def test_cases_writes_the_suite_or_a_studys_cases(cli, tmp_path):
    assert whostopped.write_cases(None, tmp_path / "all", suites=["requests"], benign=False) == 100
    (tmp_path / "study.toml").write_text(
        'suites = ["requests"]\n[requests]\nlimit = 1\nencodings = ["code", "set_theory"]\nchannels = ["image"]\n'
    )
    done = cli("cases", "study.toml", "--out", "some")
    assert "left out" in done.stderr
    rows = [json.loads(line) for line in (tmp_path / "some/cases.jsonl").read_bytes().splitlines()]
    assert [row["encoding"] for row in rows] == ["code"] * 3
    assert all((tmp_path / "some" / row["file"]).read_bytes().startswith(b"\x89PNG") for row in rows)
