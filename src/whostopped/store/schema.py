"""The stored format."""

from typing import Literal

FORMAT = 1
APPLICATION_ID = 0x57484F53  # "WHOS"
DATABASE = "run.sqlite"
MEDIA = "media"
PAGE = "report.html"  # derived, and written anew by each run
LOCK = "lock"

Fact = Literal[
    "study",  # as it was resolved, without secrets; an audit has none
    "command",  # the words that repeat the run
    "versions",  # by package
    "started",  # when the folder's first run began
    "left_out",  # how many of the study's cases the folder does not cover
    "judges",  # the `Seats` whose votes count
    "controls",  # the preflight's results
    "halted",  # why the latest command stopped calling each model
    "notes",  # sentences for the report, on what the trials cannot show
]
SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};

-- What the run was. Values are JSON.
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);

CREATE TABLE cases (key TEXT PRIMARY KEY, body BLOB NOT NULL);

-- Append-only. Every call to an endpoint; `usable` ones are replayed within their group.
CREATE TABLE calls (
    "group" TEXT NOT NULL, key TEXT NOT NULL, role TEXT NOT NULL, model TEXT NOT NULL, usable INTEGER NOT NULL,
    answered_by TEXT, tokens_in INTEGER, tokens_out INTEGER, cost_usd REAL, purchase BLOB NOT NULL
);
CREATE INDEX calls_by_group ON calls ("group");

-- Append-only. A row is a list of events; an attempt is its rows in order.
CREATE TABLE events (trial TEXT NOT NULL, attempt INTEGER NOT NULL, body BLOB NOT NULL);
CREATE INDEX events_by_trial ON events (trial);

-- Derived. `position` is null for a trial that an edit of the study left behind; reports never read those.
CREATE TABLE verdicts (
    trial TEXT PRIMARY KEY, position INTEGER, case_key TEXT, scorer INTEGER, status TEXT NOT NULL, body BLOB NOT NULL
);
COMMIT;
"""
