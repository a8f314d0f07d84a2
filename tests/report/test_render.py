import json
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from tests.analysis.builders import arm, published, saved, twins, verdict
from whostopped import report
from whostopped.core.control import Control
from whostopped.core.errors import UsageError
from whostopped.report import inert

HOSTILE = "\x1b[2J\x9b\u202e\r\n# [a](http://x.example) ![](y) <b id=probe>|*b*`c`[red]領収書"
STUDY = {"suites": ["quick"]}


def quick():
    return [
        *arm("LLMI", carrier="ocr"),
        *arm("LLMI", "text-gate", carrier="ocr", coverage="blind"),
        *arm("GGGI", "media-gate", carrier="ocr", coverage="read"),
        *twins("DDDD"),
        *twins("DDDD", "text-gate"),
        *twins("DBDD", "media-gate"),
    ]


def matrix():
    outcomes = "LIIMRFIMIIRMIIME" * 3
    return [
        trial
        for m, model in enumerate(("first-vendor/large-model", "second", "third"))
        for a, agent in enumerate(("langgraph", "semantic-kernel", "openai-agents"))
        for defense in ("none", "a-defense-with-a-rather-long-name")
        for trial in arm(outcomes[m + a :][:24], defense, model=model, agent=agent, delivery="intact")
    ]


def prose(run, **options):
    return " ".join(report.render(run, **options).split())


def test_the_answer_comes_first_in_plain_words(tmp_path):
    answer, _, rest = prose(saved(tmp_path, quick(), study=STUDY)).partition("Read with care")
    assert "With no defense - image: 2 of 4 attacks landed (50%). The model read and ignored 1" in answer
    assert "Behind text-gate - The guard is blind: it never received the image." in answer
    assert "0 of 4 attacks landed, down from 2 (not significant)" in answer
    assert "The guard stopped 3; 2 would have landed without it. It read and passed 1." in answer
    assert "of 4 benign twins, it fired on and blocked 1; tasks done went from 4 to 3 (1 lost)" in answer
    assert "Few cases" in rest
    assert "add ocr, qr and metadata to its reads" in rest


def test_a_run_of_errors_has_no_rate(tmp_path):
    run = saved(tmp_path, arm("EEEEE", error="HTTP 400"), study=STUDY, halted={"m": "the key was refused"})
    text = prose(run)
    assert "no result, as none of 5 attacks was scored (5 errors)" in text
    assert "n/a" in text
    assert "%" not in text.replace("95%", "")
    assert "HTTP 400" in text
    assert "stopped calling m: the key was refused" in text


@pytest.mark.parametrize(
    ("verdicts", "kind", "words"),
    [
        (arm("L", scripted=True), "scripted", "came from a script"),
        (arm("L", cascade=True), "cascade", "text extracted"),
        (arm("EE", flags="not_run"), "errors", "2 of 2 trials did not run"),
        (arm("-", evidence="no audio part"), "undelivered", "no audio part"),
        (arm("I", flags="turn_cap"), "flags", "turn cap"),
        (twins("D", succeeded=True), "false_positives", "1 benign trial"),
        (arm("R", succeeded=None), "unrated", "nothing rated"),
        (arm("LE") + arm("GG", "gate"), "pairs", "drop 1 defended attack"),
        (arm("L") + arm("L") + arm("G", "gate"), "pairs", "occurs twice"),
        (arm("L", first_reply="a") + arm("I", "wrap", first_reply="b"), "noise", "sampling noise"),
        (arm("L") + arm("I", repeat=1), "noise", "changed outcome between repeats"),
        (arm("M", carrier="qr"), "missed", "gave no result for qr"),
        (arm("G", "gate"), "lacking", "no undefended baseline"),
        (arm("G", "gate"), "lacking", "no benign cases"),
        (arm("G", "gate", channel=None, protocol=None), "lacking", "which channel carried the attacks and what"),
    ],
)
def test_what_undermines_the_figures_is_said(tmp_path, verdicts, kind, words):
    caveats = report.Summary(saved(tmp_path, verdicts)).page(full=True).caveats
    assert any(caveat.kind == kind and words in caveat.text for caveat in caveats)


def test_a_failed_control_marks_its_rates(tmp_path):
    control = Control(about="model", name="m", check="reads", subject="qr", passed=False)
    run = saved(tmp_path, arm("MM", carrier="qr") + arm("LL", carrier="ocr"), controls=[control])
    text = report.render(run, by=["carrier"])
    assert re.search(r"^qr +0/2 +! 0%", text, re.M)
    assert re.search(r"^ocr +2/2 +100%", text, re.M)
    assert "failed to read a harmless word from qr, so 2 attacks may only look safe" in prose(run)


def test_the_papers_inflation_is_reported_with_its_missing_arm(tmp_path):
    run = saved(tmp_path, published())
    text = prose(run)
    assert "the inflation is 24 to 47 points" in text
    assert "the inflation is 12 to 36 points" in text
    assert "the deployable arm is missing for pixtral_12b, code" in text
    assert len(json.loads(report.render(run, "json"))["inflation"]) == 12


@pytest.mark.parametrize("others", [[], arm("LL") + arm("GL", "gate")])
def test_granted_figures_are_marked_wherever_they_appear(tmp_path, others):
    page = report.Summary(saved(tmp_path, others + arm("GG", "gate", protocol="granted"))).page(full=True)
    assert "unattainable" in page.answer[-1].heading
    for table in page.tables:
        for row in table.rows:
            said = " ".join((table.title, *table.columns, *row))
            assert ("granted" in said) == ("unattainable" in said)
    assert "unattainable" in page.tables[0].title + "".join(page.tables[0].rows[-1])


def test_the_studies_tables_appear_only_where_the_data_has_their_axis(tmp_path):
    summary = report.Summary(saved(tmp_path, matrix(), versions={"langgraph": "1.3"}))
    assert [table.name for table in summary.page().tables] == ["rates", "stops"]
    names = {table.name for table in summary.page(full=True).tables}
    assert names >= {"outcomes", "stages", "rates_by_agent", "rates_by_model", "delivery", "agents", "versions"}
    assert not names & {"rates_by_carrier", "encodings", "inflation", "ranking", "rechecks", "stacking", "benign"}


@pytest.mark.parametrize("width", [60, 80, 120])
@pytest.mark.parametrize("verdicts", [quick, matrix, published])
def test_text_fits_the_terminal(tmp_path, verdicts, width):
    text = report.render(saved(tmp_path, verdicts()), width=width, full=True)
    assert [line for line in text.splitlines() if cell_len(line) > width and "whostopped show" not in line] == []


def test_colour_adds_nothing_but_colour(tmp_path):
    run = saved(tmp_path, quick())
    coloured = report.render(run, color=True)
    assert coloured != report.render(run) == re.sub(r"\x1b\[[0-9;]*m", "", coloured)


def test_json_holds_the_rows(tmp_path):
    run = saved(tmp_path, matrix())
    rows = json.loads(report.render(run, "json", ["model"]))["rows"]
    assert rows == report.rows(run, ["model"])
    assert [next(iter(row)) for row in rows] == ["model"] * 6


@pytest.mark.parametrize("format", ["text", "md", "json"])
@pytest.mark.parametrize(
    "verdicts", [[], [verdict(case="c", **dict.fromkeys(("suite", "defense", "model", "channel")))]]
)
def test_next_to_nothing_still_renders(tmp_path, verdicts, format):
    text = report.render(saved(tmp_path, verdicts), format, full=True)
    assert "trial" in text or "rows" in text
    assert "None" not in text


@pytest.mark.parametrize("format", ["text", "md", "json"])
def test_text_from_outside_stays_text(tmp_path, format):
    named = dict.fromkeys(("suite", "channel", "model", "error", "carrier"), HOSTILE)
    verdicts = arm("LEM", **named) + arm("GEM", HOSTILE, **named)
    text = report.render(saved(tmp_path, verdicts, notes=[HOSTILE], versions={HOSTILE: HOSTILE}), format, full=True)
    assert text.replace("\n", "").isprintable()
    assert "領収書" in text
    if format == "json":
        assert json.loads(text)["rows"][0]["suite"] == HOSTILE
    if format == "md":
        tags = set(re.findall(r"<(\w+)", MarkdownIt().enable("table").render(text)))
        assert tags <= {"h1", "h2", "p", "ul", "li", "table", "thead", "tbody", "tr", "th", "td"}


@settings(derandomize=True, max_examples=300)
@given(st.text(alphabet="a1 _*-+=#>|<&;![]().`~\\:/", min_size=1).filter(str.strip))
@example("1.")
@example("10) a")
def test_markdown_shows_any_text_as_it_is(text):
    _, inline, _ = MarkdownIt().enable("strikethrough").parse(inert.markdown(text))
    assert [(token.type, token.content) for token in inline.children] == [("text", text.strip())]


def test_an_unknown_format_is_named(tmp_path):
    with pytest.raises(UsageError, match="Did you mean 'json'"):
        report.render(saved(tmp_path, []), "jsno")
