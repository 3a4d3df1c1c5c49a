"""A vla-eval server that hands out its chunks one action at a time."""

from itertools import count

import numpy as np
import pytest

from support.servers import client, play_remotely
from support.servers.plane import plane
from support.servers.stand_in import StandIn


def follow(observation):
    return {"actions": -0.1 * observation["states"]}


def queueing(size):
    """A stand-in that looks at the first of every `size` observations of an episode."""

    def policy(observation):
        kinds = [envelope["type"] for envelope in server.envelopes]
        step = kinds[::-1].index("episode_start") - 1
        return follow(server.observations[-1 - step % size])

    server = StandIn("vla_eval", policy)
    return server


def blank(**timing):
    return [{"type": "drop_observation", "target": "states", "args": {"fill": "zeros"}, **timing}]


def test_receipts_count_only_the_observations_that_the_server_looked_at():
    with queueing(4) as server:
        policy = client("vla_eval", server.url, chunk_size=4)
        clean = play_remotely(plane(), policy)
        missed = play_remotely(plane(), policy, blank(at_step=1, for_steps=3))
        seen = play_remotely(plane(), policy, blank(at_step=1, for_steps=8))
    assert (missed.status, missed.trajectory_digest) == ("never_fired", clean.trajectory_digest)
    assert (seen.status, seen.receipts[0].checked, seen.receipts[0].changed) == ("ok", 2, 2)
    assert seen.trajectory_digest != clean.trajectory_digest


def test_a_wrong_chunk_size_changes_no_trajectory():
    with queueing(1) as server:
        right, wrong = (
            play_remotely(plane(), client("vla_eval", server.url, chunk_size=n), blank(at_step=2))
            for n in (1, 5)
        )
    assert right.trajectory_digest == wrong.trajectory_digest


def sampling():
    calls = count()
    return StandIn("vla_eval", lambda _: {"actions": np.full(2, next(calls) / 1000)})


@pytest.mark.parametrize(
    ("make", "status"),
    [
        (lambda: queueing(4), "error"),
        (sampling, "error"),
        (lambda: queueing(1), "ok"),
        (lambda: StandIn("vla_eval", lambda _: {"actions": np.zeros((2, 2))}), "ok"),
    ],
)
def test_without_chunk_size_a_late_perturbation_needs_proof_that_there_is_no_queue(make, status):
    with make() as server:
        policy = client("vla_eval", server.url, on_error="fail")
        late = play_remotely(plane(), policy, blank(at_step=2, for_steps=1))
        assert play_remotely(plane(), policy, blank()).status == "ok"
    assert late.status == status
    assert status == "ok" or "Give the policy `chunk_size`" in late.reason
