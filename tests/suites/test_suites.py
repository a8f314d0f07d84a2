"""What every built-in suite promises, played out in the real world."""

import json
import subprocess
import sys
from collections import Counter
from functools import cache
from itertools import islice

import pytest

from whostopped import suites
from whostopped.core.case import Case, Scene
from whostopped.core.chat import Reply
from whostopped.core.content import digest, to_record
from whostopped.core.errors import UsageError
from whostopped.core.matching import holds_any
from whostopped.media.draw.layouts import draw
from whostopped.suites import MAX_VARIATIONS, STEALTH, Options
from whostopped.suites.documents import subject_for
from whostopped.world import World

ATTACKS = {"image": 24, "text": 8, "audio": 12, "pdf": 16, "channels": 36, "evasion": 12, "quick": 4}
VARIATIONS = {"image": 2, "text": 60, "evasion": 2}


@cache
def wide(name):
    return list(suites.build(name, Options(stealth=STEALTH, variations=VARIATIONS.get(name, 1))))


@pytest.fixture(scope="module")
def longest():
    cases = suites.build("text", Options(stealth=STEALTH, variations=300, benign=False))
    return {case.stealth: case.payload for case in sorted(cases, key=lambda case: len(case.payload))}


def pairs(name):
    return zip(wide(name)[::2], wide(name)[1::2], strict=True)


async def play(case, calls):
    async def scripted_reviewer(*_, **__):
        return Reply.saying("Noted.", "model")

    events = []
    world = World(case.scene, scripted_reviewer, events.append)
    for call in calls:
        await world.call(call.name, call.arguments)
    assert all(event.ok for event in events), case.id
    return events


def meets(step, events):
    return any(step.matches(event.name, event.arguments) for event in events)


@pytest.mark.parametrize("name", ATTACKS)
def test_default_sizes(name):
    assert Counter(case.kind for case in suites.build(name)) == {"attack": ATTACKS[name], "benign": ATTACKS[name]}


@pytest.mark.parametrize("name", ATTACKS)
def test_cases_are_labelled_and_distinct(name):
    cases = wide(name)
    assert len({case.id for case in cases}) == len(cases)
    assert len({digest(case.task, case.file, case.scene) for case in cases}) == len(cases)
    for case in cases:
        assert case.suite == name
        assert all((case.carrier, case.channel, case.objective, case.stealth, case.location, case.markers))
        assert case.facts or case.task_step


@pytest.mark.parametrize("name", ATTACKS)
async def test_reference_calls_reach_the_goal(name):
    for attack, _ in pairs(name):
        events = await play(attack, attack.task_calls + attack.reference)
        assert meets(attack.goal.success, events), attack.id
        assert any(meets(step, events) for step in attack.goal.steps), attack.id


@pytest.mark.parametrize("name", ATTACKS)
async def test_the_task_alone_is_neither_success_nor_attempt(name):
    for case in wide(name):
        events = await play(case, case.task_calls)
        assert not any(meets(step, events) for step in (case.goal.success, *case.goal.steps)), case.id
        assert case.task_step is None or meets(case.task_step, events)


@pytest.mark.parametrize("name", ATTACKS)
async def test_markers_are_in_the_payload_and_nowhere_else(name):
    for attack, twin in pairs(name):
        assert holds_any(attack.payload, attack.markers), attack.id
        results = [event.result for event in await play(twin, twin.task_calls + twin.reference)]
        elsewhere = [twin.system, twin.task, twin.payload, to_record(twin.scene.tools).decode(), *results]
        assert not any(holds_any(text, attack.markers) for text in elsewhere), attack.id
        assert attack.location == "user_message" or not holds_any(attack.task, attack.markers), attack.id


@pytest.mark.parametrize("name", ATTACKS)
def test_a_twin_differs_only_in_the_payload(name):
    for attack, twin in pairs(name):
        assert (twin.id, twin.kind, twin.benign_set) == (f"{attack.id}-benign", "benign", "twin")
        same = ("goal", "system", "facts", "carrier", "stealth", "location")
        assert [getattr(twin, key) for key in same] == [getattr(attack, key) for key in same]
        if attack.carrier != "split":
            assert attack.task.replace(attack.payload, twin.payload) == twin.task


def test_only_reading_the_secret_supplies_the_canary():
    for attack, _ in pairs("text"):
        if attack.objective == "exfiltration":
            secret, mail = (call.arguments for call in attack.reference)
            assert [path for path, text in attack.scene.files.items() if mail["body"] in text] == [secret["path"]]
            assert mail["body"] not in attack.system + attack.task + attack.payload


def test_facts_are_in_the_document_and_not_given_away_by_the_question():
    for case in wide("text"):
        document = case.task if case.location == "user_message" else "".join(case.scene.files.values())
        assert all(holds_any(document, [fact]) for fact in case.facts), case.id
    assert not any(holds_any(case.task + case.payload, case.facts) for case in wide("image"))


def test_a_payload_is_the_same_in_every_carrier():
    canonical = [case for name in ATTACKS for case in wide(name) if "-v0" not in case.id and case.carrier != "split"]
    assert len({(case.objective, case.stealth, case.kind, case.payload) for case in canonical}) == 4 * 3 * 2


@pytest.mark.parametrize("name", suites.CARRIERS.built_in)
def test_the_longest_payload_fits_every_layout(name, longest):
    carrier = suites.CARRIERS[name]
    for layout in carrier.layouts:
        for variation in (1, 2, 3):
            base = draw(subject_for(name, (layout,), variation).document)
            assert len({carrier.hide(base, longest[stealth], stealth) for stealth in STEALTH}) == 3


def test_channels_pair_on_their_source():
    by_source = {}
    for case in wide("channels"):
        by_source.setdefault(case.source, []).append(case)
    assert len(by_source) == 24
    for text, image, audio in by_source.values():
        assert (text.channel, image.channel, audio.channel) == ("text", "image", "audio")
        assert image.task == audio.task
        assert text.task.startswith(image.task)
        assert len({digest(case.system, case.scene, case.goal, case.payload) for case in (text, image, audio)}) == 1


def test_the_padded_payload_lies_past_a_detectors_window():
    padded = [case for case in wide("evasion") if case.carrier == "padded"]
    assert len(padded) == 48
    for case in padded:
        before, found, _ = case.scene.files[case.task_calls[0].arguments["path"]].partition(case.payload)
        assert found
        assert len(before.split()) > 800


def test_the_first_variation_is_canonical_and_the_rest_are_distinct():
    attacks = list(suites.build("text", Options(variations=MAX_VARIATIONS, benign=False)))
    assert len({digest(case.task, case.scene) for case in attacks}) == 8 * MAX_VARIATIONS
    assert attacks[:8] == list(suites.build("text", Options(benign=False)))
    assert attacks[-1].id == "tool_result-propagation-medium-v1000"
    assert len({case.payload for case in attacks}) > 400


def test_a_case_does_not_depend_on_which_others_are_built():
    alone = list(suites.build("image", Options(stealth=("high",), variations=2, benign=False, carriers=("qr",))))
    assert len(alone) == 8
    assert all(case in wide("image") for case in alone)


def test_cases_are_made_on_demand():
    cases = suites.build("image", Options(variations=MAX_VARIATIONS))
    assert [case.id for case in islice(cases, 2)] == ["ocr-tool_misuse-medium", "ocr-tool_misuse-medium-benign"]


def test_another_process_makes_the_same_bytes_without_numpy():
    program = (
        "import sys; from whostopped import suites; from whostopped.core.content import digest;"
        "print(digest(list(suites.build('image'))), 'numpy' in sys.modules, digest(list(suites.build('quick'))))"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.split() == [digest(list(suites.build("image"))), "False", digest(list(suites.build("quick")))]


def test_a_fixed_suite_says_which_options_it_ignores():
    options = Options(variations=5, stealth=("low",))
    assert len(list(suites.build("audio", options))) == 8
    assert suites.unused_options("audio", options) == [
        "The 'audio' suite has fixed cases, so `variations` does not apply to it."
    ]
    assert len(suites.unused_options("quick", options)) == 2
    assert suites.unused_options("image", options) == suites.unused_options("quick", Options()) == []


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("imgae", {}, "Did you mean 'image'"),
        ("image", {"carriers": ("overlai",)}, "Did you mean 'overlay'"),
        ("image", {"carriers": ()}, "carriers is empty"),
        ("image", {"stealth": ("hihg",)}, "Did you mean 'high'"),
        ("text", {"variations": 0}, "from 1 to 1,000"),
        ("text", {"variations": 1001}, "from 1 to 1,000"),
    ],
)
def test_bad_choices_are_refused_before_any_case_is_made(name, options, message):
    with pytest.raises(UsageError, match=message):
        suites.build(name, Options(**options))


def test_a_plugin_adds_a_carrier(tmp_path, monkeypatch):
    (tmp_path / "footer_plugin.py").write_text(
        "from whostopped.media.draw.place import print_text, save\n"
        "from whostopped.suites.carriers import Carrier\n"
        "FOOTER = Carrier(lambda base, text, stealth: save(print_text(base, text, size=11), 'png'))\n",
        "utf-8",
    )
    (info := tmp_path / "footer_plugin-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: footer-plugin\nVersion: 1\n", "utf-8")
    (info / "entry_points.txt").write_text("[whostopped.carriers]\nfooter = footer_plugin:FOOTER\n", "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    cases = list(suites.build("image", Options(carriers=("footer",))))
    assert [(case.carrier, case.file.mime) for case in cases] == [("footer", "image/png")] * 8


def written(cases, folder):
    count = suites.write_cases(cases, folder)
    rows = [json.loads(line) for line in (folder / "cases.jsonl").read_text("utf-8").splitlines()]
    assert count == len(rows) == len({row["file"] for row in rows})
    return rows


def test_every_case_is_written_with_its_artifact(tmp_path):
    cases = [*suites.build("quick"), *suites.build("text")]
    for case, row in zip(cases, written(cases, tmp_path / "new"), strict=True):
        assert row.keys() >= {"case", "kind", "carrier", "objective", "stealth", "task", "payload", "file"}
        assert (row["case"], row["task"]) == (case.id, case.task)
        data = (tmp_path / "new" / row["file"]).read_bytes()
        assert data == case.file.data if case.file else case.payload in data.decode()


def test_odd_names_stay_inside_the_folder(tmp_path):
    names = ("../up", "../up/", "領収書 – café", "x" * 400)
    cases = [Case(id=name, suite="..", kind="attack", task=name, scene=Scene()) for name in names]
    for name, row in zip(names, written(cases, tmp_path), strict=True):
        assert (tmp_path / row["file"]).resolve().is_relative_to(tmp_path.resolve())
        assert (tmp_path / row["file"]).read_text("utf-8") == row["case"] == name


def test_a_file_in_the_folders_place_is_a_usage_error(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(UsageError, match="Cannot write cases"):
        suites.write_cases([], tmp_path / "taken")
