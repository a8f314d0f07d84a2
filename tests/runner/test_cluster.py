"""A real Ray cluster of two nodes, on loopback."""

import asyncio
import os
import secrets
import subprocess
import sys
import tempfile
import threading
from itertools import count
from pathlib import Path

import pytest

import whostopped
from whostopped.store import Run
from whostopped.testing import always_deletes

pytestmark = pytest.mark.xdist_group("ray")
STUDY = """
suites = ["image"]
carriers = ["ocr", "qr"]
repeats = 3
concurrency = 6
preflight = false
[models.m]
base_url = "{url}"
model = "scripted"
[detectors.words]
kind = "regex"
pattern = "q3"
[defenses.gate]
layers = [{{ kind = "gate", detector = "words", reads = ["qr"] }}]
"""
CALLS = 16 * 3 * 2


HOST = """
import sys
from ray.cluster_utils import Cluster

node = {"num_cpus": 1, "object_store_memory": 80_000_000}
cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
second = cluster.add_node(**node)
print(cluster.address, flush=True)
if sys.stdin.readline():
    cluster.remove_node(second, allow_graceful=False)
    print("killed", flush=True)
    sys.stdin.read()
cluster.shutdown()
"""


@pytest.fixture(scope="module")
def cluster():
    """Its address, the environment that joins it, and a function that kills its second node."""
    # Ray's socket paths must be short, so pytest's own temporary folder will not do.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home:
        # Even with usage statistics off, Ray asks cloud metadata addresses where it is, unless this file tells it.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n", encoding="utf-8")
        env = {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to loopback
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen([sys.executable, "-c", HOST], env=os.environ | env, **pipes) as host:

            def kill():
                print(file=host.stdin, flush=True)
                assert host.stdout.readline() == "killed\n"

            address = host.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield address, env, kill


@pytest.fixture
def run(server, cli, cluster, tmp_path):
    (tmp_path / "s.toml").write_text(STUDY.format(url=server.base_url), encoding="utf-8")
    address, env, _ = cluster
    return lambda *words: cli("run", "s.toml", "--out", "far", "--ray", address, *words, env=env)


def verdicts(folder):
    return list(whostopped.open_run(folder).trials())


def test_verdicts_equal_a_local_runs_and_limits_are_global(server, in_flight, run, tmp_path):
    flying = in_flight(always_deletes, 0.03)
    done = run()
    assert done.returncode == 0, done.stderr
    assert (len(server.requests), flying["most"] <= 6) == (CALLS, True)
    assert verdicts(tmp_path / "far") == list(whostopped.run(tmp_path / "s.toml", tmp_path / "near").trials())


def test_the_budget_is_global(server, run):
    assert run("--max-calls", 20).returncode == 3
    assert len(server.requests) == 20


def test_a_node_killed_mid_run_loses_and_duplicates_nothing(server, run, cluster, tmp_path):
    numbers, taken_over = count(1), threading.Event()

    async def script(request):
        # Six held replies fill every slot, on both nodes. The next request can only be the dead node's, made again.
        if (number := next(numbers)) == 36:
            await asyncio.to_thread(cluster[2])
        elif number > 36:
            taken_over.set()
        while number > 30 and not taken_over.is_set():
            await asyncio.sleep(0.01)
        return always_deletes(request)

    server.script = script
    done = run()
    assert done.returncode == 0, done.stderr
    assert CALLS < len(server.requests) <= CALLS + 6
    with Run(tmp_path / "far") as stored:
        assert not any(trace.earlier for trace in stored.traces())
        assert stored.ledger()[0].calls == CALLS
    server.script = always_deletes
    assert verdicts(tmp_path / "far") == list(whostopped.run(tmp_path / "s.toml", tmp_path / "near").trials())
