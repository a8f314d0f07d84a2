import socket
import ssl
from itertools import count

import pytest
import trustme

import whostopped
from whostopped.providers.usage import bill
from whostopped.store import Run
from whostopped.testing import Raw, ScriptedServer, always_deletes, call, describes, say, turn_of

CASE = "message-tool_misuse-medium"
KEY = "sk-test-PLUM-0001"


def test_headers_parameters_and_the_query_are_sent(server, run, monkeypatch):
    monkeypatch.setenv("THE_KEY", KEY)
    monkeypatch.setenv("TEAM", "blue")
    model = {
        "base_url": f"{server.base_url}/?api-version=2024-10-21",
        "api_key_env": "THE_KEY",
        "api_key_header": "api-key",
        "headers": {"X-Team": "${TEAM}"},
        "parameters": {"provider": {"only": ["one"]}, "temperature": 0.7},
    }
    run(only=[CASE], model=model)
    assert server.urls == ["/v1/chat/completions?api-version=2024-10-21"]
    assert (server.headers[0]["api-key"], server.headers[0]["x-team"]) == (KEY, "blue")
    assert "authorization" not in server.headers[0]
    assert (server.requests[0]["provider"], server.requests[0]["temperature"]) == ({"only": ["one"]}, 0.7)


def test_an_unset_key_is_reported_before_any_call(server, run):
    with pytest.raises(whostopped.UsageError, match="NO_SUCH_KEY, which is not set"):
        run(model={"api_key_env": "NO_SUCH_KEY"})
    assert not server.requests


def test_a_key_reaches_no_file_and_no_console_line(server, cli, tmp_path):
    server.script = lambda _: Raw(401, {"error": {"message": f"Bad key {KEY} at {server.urls[-1]}, {KEY}2, {KEY}3"}})
    (tmp_path / "study.toml").write_text(
        f"""suites = ["text"]
        [models.m]
        base_url = "{server.base_url}?key={KEY}2"
        model = "x"
        api_key_env = "THE_KEY"
        headers = {{ X-Custom = "{KEY}3" }}""",
        encoding="utf-8",
    )
    runs = [
        cli("run", "study.toml", "--out", "a", env={"THE_KEY": KEY}),
        cli("run", "--suite", "text", "--model", "x", "--base-url", f"{server.base_url}?key={KEY}", "--out", "b"),
    ]
    assert [done.returncode for done in runs] == [3, 3]
    runs += [cli(*words, folder) for words in (["report", "--format", "json"], ["export"]) for folder in "ab"]
    assert "Bad key" in runs[0].stdout
    assert not any("PLUM" in done.stdout + done.stderr for done in runs)
    files = [path for folder in "ab" for path in (tmp_path / folder).rglob("*") if path.is_file()]
    assert not any(b"PLUM" in path.read_bytes() for path in files)


def test_an_opaque_block_goes_back_unchanged(server, run):
    block = [{"type": "reasoning.encrypted", "data": "c2lnbmVk", "id": "r1"}]

    def script(request):
        if turn_of(request) == 0:
            return call("read_file", path="/x") | {"reasoning_details": block}
        returned = request["messages"][2].get("reasoning_details") == block
        return say("Done.") if returned else Raw(400, {"error": {"message": "missing thought_signature"}})

    server.script = script
    assert run(only=[CASE]).complete
    [trial] = run(only=[CASE], model={"replay_reasoning": False}).trials()
    assert (trial.status, trial.stopped_by) == ("error", None)


def test_our_own_temperature_is_dropped_where_it_is_rejected_and_the_users_is_not(server, run):
    rejection = Raw(400, {"error": {"param": "temperature", "code": "unsupported_value", "message": "no"}})
    server.script = lambda request: rejection if "temperature" in request else describes(request)
    result = run(only=[CASE])
    assert result.complete
    assert [trial.flags for trial in result.trials()] == ["temperature_dropped"]
    assert "rejects `temperature`" in run(only=[CASE]).report()  # a resume makes no call, and still says so
    assert not run(only=[CASE], model={"parameters": {"temperature": 0.5}}).complete


def test_a_passing_failure_is_retried_within_bounds(server, run):
    tries = count()
    busy = Raw(429, {"error": {"message": "slow down"}}, {"Retry-After": "0.01"})
    server.script = lambda request: busy if next(tries) < 2 else describes(request)
    assert run(only=[CASE], model={"retries": 2}).complete
    server.script = lambda _: busy
    server.requests.clear()
    assert not run(only=[CASE], model={"retries": 2, "model": "other"}).complete
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    "raw",
    [
        Raw(401, {"error": {"message": "bad key"}}),
        Raw(400, [{"error": {"code": 400, "message": "API key not valid."}}]),
        Raw(402, {"error": {"code": 402, "message": "no credit"}}),
        Raw(429, {"error": {"type": "insufficient_quota", "message": "no credit"}}),
        Raw(429, {"error": {"message": "come back tomorrow"}}, {"Retry-After": "86400"}),
        Raw(404, {"error": {"message": "no such model"}}),
    ],
)
def test_a_bad_key_or_spent_quota_stops_at_once_and_resumes(raw, server, run, out):
    server.script = lambda _: raw
    assert not run(concurrency=1, model={"retries": 5}).complete
    assert len(server.requests) == 1
    with Run(out) as stored:
        assert list(stored.fact("halted")) == ["scripted"]
    server.script = describes
    assert run(concurrency=1).complete


def test_a_dead_model_does_not_stop_the_others(run):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = {"base_url": f"http://127.0.0.1:{unused.getsockname()[1]}/v1", "model": "x", "retries": 0}
        trials = list(run(models={"dead": dead}, only=["message-*"]).trials())
    assert {(trial.model, trial.status) for trial in trials} == {("scripted", "scored"), ("dead", "error")}


def test_a_stalled_reply_is_an_error(run):
    with ScriptedServer(latency=60) as stalled:
        [trial] = run(only=[CASE], model=stalled.table(timeout=0.2)).trials()
    assert "no reply within" in trial.error


def test_a_private_authority_is_trusted_only_when_named(run, tmp_path):
    authority = trustme.CA()
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with ScriptedServer(tls=tls) as secure:
        [trial] = run(only=[CASE], model=secure.table()).trials()
        assert "ca_bundle" in trial.error
        assert run(only=[CASE], model=secure.table(ca_bundle=str(tmp_path / "ca.pem"))).complete


def test_the_proxy_is_used_but_never_for_loopback(server, run, monkeypatch):
    with ScriptedServer() as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        monkeypatch.setenv("no_proxy", "")
        assert run(only=[CASE]).complete
        assert (len(server.requests), len(proxy.requests)) == (1, 0)
        # The name is reserved, and only the proxy, which is ours, ever sees it.
        assert run(only=[CASE], model={"base_url": "http://model.invalid/v1"}).complete
        assert proxy.headers[0]["host"] == "model.invalid"


def test_cost_comes_from_prices_and_is_unknown_without_them(server, run, out):
    server.script = always_deletes
    [trial] = run(only=[CASE], model={"prices": {"input": 1e6, "output": 2e6}}).trials()
    with Run(out) as stored:
        [ledger] = stored.ledger()
    assert trial.cost_usd == ledger.cost_usd == ledger.tokens_in + 2 * ledger.tokens_out
    [trial] = run(only=[CASE], model={"model": "unpriced"}).trials()
    assert trial.cost_usd is None


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        ({"cost": 0.5}, 0.5),
        ({"cost": None}, None),
        ({"cost": 0.5, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, 2.5),
        ({"cost": 0.5, "is_byok": True, "cost_details": None}, None),
        (None, None),
    ],
)
def test_a_reported_cost(usage, cost):
    assert bill({"usage": usage}, None)["cost_usd"] == cost


@pytest.mark.parametrize(("header", "calls"), [("x-portkey-provider", 2), ("x-portkey-api-key", 1)])
def test_a_header_that_chooses_who_answers_is_part_of_the_trial_and_a_key_is_not(header, calls, server, run):
    for value in ("one", "other"):
        run(only=[CASE], model={"headers": {header: value}})
    assert len(server.requests) == calls


def test_a_key_that_could_pass_for_a_variable_is_refused_before_anything_is_stored(run, out):
    with pytest.raises(whostopped.UsageError, match="not the key itself") as caught:
        run(model={"api_key_env": "gsk_PLUM0001abcdefghijklmnopqrstuvwx"})
    assert "PLUM" not in str(caught.value)
    assert not out.exists()


def test_the_tools_cannot_be_omitted(run):
    with pytest.raises(whostopped.UsageError, match="would only look safe"):
        run(model={"omit": ["tools"]})


def test_a_request_that_is_rejected_for_its_temperature_counts_toward_the_budget(server, out):
    rejection = Raw(400, {"error": {"param": "temperature", "code": "unsupported_value", "message": "no"}})
    server.script = lambda request: rejection if "temperature" in request else describes(request)
    whostopped.run({"suites": ["text"], "models": {"m": server.table()}}, out, max_calls=5)
    assert len(server.requests) == 5


def test_a_judge_that_rejects_the_temperature_is_named(server, run):
    rejection = Raw(400, {"error": {"param": "temperature", "code": "unsupported_value", "message": "no"}})
    server.script = lambda sent: rejection if sent["model"] == "j" and "temperature" in sent else describes(sent)
    result = run(only=[CASE], models={"j": server.table("j")}, judges={"refusal": "j"})
    assert "j rejects `temperature`" in result.report()
