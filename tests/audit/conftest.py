import itertools
import json
from pathlib import Path

import pytest

import whostopped
from whostopped import scoring
from whostopped.audit import audit
from whostopped.store import Run

DATA = Path(__file__).parents[3] / "shared" / "data"


class Audited:
    def __init__(self, folder):
        self.result = whostopped.open_run(folder)
        with Run(folder) as run:
            self.traces = list(run.traces())
            self.notes = "\n".join(run.fact("notes"))
        self.trials = [trace.verdict for trace in self.traces]

    def column(self, *names):
        values = [tuple(getattr(trial, name) for name in names) for trial in self.trials]
        return values if names[1:] else [value for (value,) in values]

    def arm(self, defense):
        [row] = [row for row in self.result.rows() if row["defense"] == defense]
        return row

    def report(self):
        return " ".join(self.result.report().split())


@pytest.fixture(scope="session")
def audited(tmp_path_factory):
    """Imports logs, and checks each time that scoring the stored events gives the stored verdicts."""

    def run(*paths, **options):
        out = tmp_path_factory.mktemp("audit") / "run"
        audit(paths, out, **options)
        found = Audited(out)
        assert [scoring.score(trace.verdict, trace.case, trace.events) for trace in found.traces] == found.trials
        return found

    return run


@pytest.fixture
def write(tmp_path):
    """Writes text as it is, a dict as JSON and a list as JSON Lines."""
    numbers = itertools.count()

    def run(content, name=None):
        path = tmp_path / "logs" / (name or f"log{next(numbers)}")
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = json.dumps(content, indent=1)
        elif isinstance(content, list):
            content = "".join(json.dumps(line) + "\n" for line in content)
        path.write_text(content, encoding="utf-8", newline="")
        return path

    return run


@pytest.fixture(scope="session")
def public():
    def find(name):
        if not (DATA / name).exists():
            pytest.skip(f"the public data set {name} is not beside this checkout")
        return DATA / name

    return find
