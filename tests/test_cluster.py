"""Real workers, as separate processes on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest

from cnnbook import cluster, saving
from tests import cluster_worker

CPU_ONLY = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}

# The command itself, except that it says when training is under way.
ANNOUNCING = """
import sys
import cnnbook
cnnbook.runtime.start_tensorflow()
from cnnbook import cli, training
training.tqdm.update = lambda bar, steps: print("training", flush=True)
sys.exit(cli.main(sys.argv[1:]))
"""


@pytest.fixture
def start_workers(tmp_path):
    """Run Python as each of two workers, with the name of its own output as the last argument."""
    workers = []

    def start(*arguments, suffix):
        with ExitStack() as stack:
            sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in "ab"]
            addresses = [f"127.0.0.1:{each.getsockname()[1]}" for each in sockets]
        for index in range(2):
            config = {"cluster": {"worker": addresses}, "task": {"type": "worker", "index": index}}
            workers.append(
                subprocess.Popen(
                    [sys.executable, *arguments, tmp_path / f"{index}{suffix}"],
                    env=CPU_ONLY | {"TF_CONFIG": json.dumps(config)},
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    text=True,
                )
            )
        return workers

    yield start
    for worker in workers:
        worker.kill()
        worker.communicate()


def finish(worker):
    printed, messages = worker.communicate(timeout=600)
    assert worker.returncode == 0, messages
    return printed


@pytest.mark.slow
def test_two_workers_agree_with_one_and_a_silent_worker_is_noticed(start_workers, tmp_path):
    chief, silent = start_workers(cluster_worker.__file__, suffix=".json")
    _, messages = chief.communicate(timeout=300)
    assert "ConnectionError: Lost contact" in messages and silent.poll() is None

    first, second = (json.loads((tmp_path / f"{index}.json").read_text()) for index in range(2))
    alone = cluster_worker.weights_after_a_few_steps()
    for found in first, second:
        np.testing.assert_allclose(found["weights"], alone, atol=1e-5)
        assert found["total"] == 600 and found["new_threads"] < 20
    assert first["losses"] == second["losses"] and len(first["losses"]) == 80


@pytest.mark.slow
def test_two_workers_reach_99_percent_and_only_the_chief_saves(start_workers, tmp_path):
    workers = start_workers("-m", "cnnbook", "train", "mnist", "--json", "--out", suffix=".keras")
    chief, _ = (json.loads(finish(worker)) for worker in workers)
    assert chief["accuracy"] >= 0.99
    assert [path.name for path in tmp_path.iterdir()] == ["0.keras"]
    assert saving.load(tmp_path / "0.keras")[1].input_kind == "digit"


@pytest.mark.slow
def test_a_worker_stops_when_the_chief_is_killed(start_workers, tmp_path):
    arguments = ["train", "mnist", "--preset", "accurate", "--out"]
    chief, survivor = start_workers("-c", ANNOUNCING, *arguments, suffix=".keras")
    assert chief.stdout.readline() == "training\n"
    chief.kill()
    _, messages = survivor.communicate(timeout=4 * cluster.PATIENCE_SECONDS)
    assert survivor.returncode == 1
    assert "Lost contact" in messages and "Traceback" not in messages
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("roles", "task", "chief"),
    [
        (["worker"], ("worker", 0), True),
        (["worker"], ("worker", 1), False),
        (["worker", "chief"], ("worker", 0), False),
        (["worker", "chief"], ("chief", 0), True),
    ],
)
def test_who_is_chief(monkeypatch, roles, task, chief):
    machines = {role: ["127.0.0.1:1"] * (1 + (role == "worker")) for role in roles}
    config = {"cluster": machines, "task": {"type": task[0], "index": task[1]}}
    monkeypatch.setenv("TF_CONFIG", json.dumps(config))
    assert cluster.is_chief() == chief


@pytest.mark.parametrize("text", ["{'cluster': 1}", "[]", '{"cluster": {}, "task": {"index": 0}}'])
def test_a_bad_config_is_explained(monkeypatch, text):
    monkeypatch.setenv("TF_CONFIG", text)
    with pytest.raises(ValueError, match="TF_CONFIG must be JSON"):
        cluster.is_chief()


@pytest.mark.parametrize("role", ["evaluator", "ps"])
def test_a_task_that_has_no_work_is_told_so(monkeypatch, role):
    config = {"cluster": {"worker": ["a:1"]}, "task": {"type": role, "index": 0}}
    monkeypatch.setenv("TF_CONFIG", json.dumps(config))
    with pytest.raises(ValueError, match=f"the task '{role}'.*do not start"):
        cluster.is_chief()
