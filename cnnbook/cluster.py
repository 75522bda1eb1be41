"""Take part in the cluster that the ``TF_CONFIG`` environment variable describes, if it is set."""

import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType

from cnnbook.errors import InputError

# How long a worker waits for the others at any one exchange of gradients.
PATIENCE_SECONDS = 60
# A process that uses less than this share of one core is waiting, not computing.
IDLE_SHARE = 0.03


def is_chief() -> bool:
    """Say whether this process is the one that saves: the chief, or else worker 0, or alone."""
    place = _place()
    return place is None or place == 0


@contextmanager
def joined() -> Iterator[None]:
    """Make models built and trained in the block span all workers. Enter it before using tensors.

    Raises
    ------
    ConnectionError
        If another worker stops or falls silent.
    """
    if _place() is None:
        yield
        return
    import tensorflow as tf

    print("Waiting for all the workers in TF_CONFIG to start.", file=sys.stderr)
    errors, done = tf.errors, threading.Event()
    try:
        with tf.distribute.MultiWorkerMirroredStrategy().scope():
            watched = (tf, threading.get_ident(), done)
            threading.Thread(target=_end_a_long_wait, args=watched, daemon=True).start()
            yield
    except (
        errors.AbortedError,
        errors.CancelledError,
        errors.DeadlineExceededError,
        errors.UnavailableError,
    ) as error:
        raise ConnectionError(
            "Lost contact with another worker in TF_CONFIG, so training stopped and nothing was "
            "saved. Start all the workers again."
        ) from error
    finally:
        done.set()


def _end_a_long_wait(tf: ModuleType, thread: int, done: threading.Event) -> None:
    """Abort all exchanges once a thread has sat idle in one TensorFlow call for too long.

    TensorFlow's heartbeat finds a worker that has died, but not one that is alive and takes no
    part. Its timeout finds both, at the cost of a sleeping thread for every exchange.
    """
    checks, stalled, last_frame, last_time = 10, 0, None, time.process_time()
    while stalled < checks:
        if done.wait(interval := PATIENCE_SECONDS / checks):
            return
        frame, now = sys._current_frames()[thread], time.process_time()
        inside = frame is last_frame and frame.f_globals["__name__"].startswith("tensorflow.")
        stalled = stalled + 1 if inside and now - last_time < IDLE_SHARE * interval else 0
        last_frame, last_time = frame, now
    # An exchange that times out aborts all the others, and no worker will join this one.
    unused = 2**31 - 1
    with tf.device("CPU:0"), suppress(tf.errors.OpError):
        tf.raw_ops.CollectiveReduceV2(
            input=0.0,
            group_size=2**10,
            group_key=unused,
            instance_key=unused,
            ordering_token=[],
            merge_op="Add",
            final_op="Id",
            timeout_seconds=0.1,
        )


def _place() -> int | None:
    """Find this process's position among the workers, the chief first."""
    text = os.environ.get("TF_CONFIG", "").strip()
    if text in ("", "{}"):
        return None
    try:
        config = json.loads(text)
        roles = [
            (role, index)
            for role in ("chief", "worker")
            for index in range(len(config["cluster"].get(role, [])))
        ]
        task = config["task"]["type"], int(config["task"]["index"])
        if task[0] in ("chief", "worker"):
            return roles.index(task)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            "TF_CONFIG must be JSON that lists the workers and names one of them, such as "
            '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}'
        ) from error
    raise InputError(
        f"TF_CONFIG gives this process the task {task[0]!r}, but cnnbook has work only for a chief "
        "and workers. They score the model themselves, so do not start this process."
    )
