"""The supervisor's handle on a worker process, and on the host of its policy."""

import json
import os
import select
import socket
from contextlib import ExitStack, suppress
from pathlib import Path
from time import monotonic
from typing import IO, Any

from jostle.errors import JostleError
from jostle.plan.launch import python_command
from jostle.plan.plan import PlannedScene
from jostle.run.child import CLOSE_TIMEOUT_S, Child
from jostle.study.config import START_TIMEOUT_S
from jostle.waiting import waiting_for

SLICE_S = 0.5


class WorkerLostError(JostleError):
    """The worker or its policy's host crashed, or was killed for taking too long."""


class StartTimeoutError(WorkerLostError):
    """The worker was killed for taking too long to open a scene or a policy."""


class WorkerProcess:
    """A child process that runs jostle.episode.worker, and the pipes to it."""

    def __init__(
        self,
        interpreter: str | None,
        folder: Path,
        log: IO[bytes] | None = None,
        slot: int = 0,
        start_timeout_s: float = START_TIMEOUT_S,
        policy_interpreter: str | None = None,
    ) -> None:
        """Start it in the study's `folder`. It prints to `log` or else to our own output.

        With `policy_interpreter`, its policies run in a host, which lives and dies with it.
        """
        self.start_timeout_s = start_timeout_s
        self._asked = self._answered = 0
        self._received = bytearray()
        self._host: Child | None = None
        with ExitStack() as theirs, ExitStack() as ours:
            (its_requests, requests), (answers, its_answers) = os.pipe(), os.pipe()
            os.set_blocking(requests, False)
            self._requests = ours.enter_context(os.fdopen(requests, "wb", 0))
            self._answers = ours.enter_context(os.fdopen(answers, "rb", 0))
            fds = [its_requests, its_answers]
            for fd in fds:
                theirs.callback(os.close, fd)
            if policy_interpreter:
                near, far = (theirs.enter_context(end).fileno() for end in socket.socketpair())
                python = python_command(policy_interpreter, folder)
                self._host = Child(python, "host", [far], folder, log, slot)
                ours.callback(self._host.close)
                fds.append(near)
            python = python_command(interpreter, folder)
            self._worker = Child(python, "worker", fds, folder, log, slot)
            ours.callback(self._worker.close)
            self._held = ours.pop_all()
        self._children = [self._host, self._worker] if self._host else [self._worker]

    def ask(self, request: str, arguments: dict[str, Any], timeout_s: float | None = None) -> Any:
        """Call a method of jostle.episode.worker.Worker. Without `timeout_s`, it is a start."""
        if timeout_s is None:
            reply = self._start(request, arguments)
        elif not (reply := self._exchange(request, arguments, timeout_s)):
            limit = "`episode_timeout_s`" if request == "play" else f"{timeout_s:g} s to {request}"
            raise WorkerLostError(f"timed out: the worker took longer than {limit}")
        if "error" in reply:
            raise JostleError(reply["error"])
        return reply["answer"]

    def _start(self, request: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if request == "open_policy":
            python = arguments["settings"].get("python") or arguments["settings"].get("checkpoint")
            what = f"the policy '{python}' to start" if python else "a policy's server to answer"
        else:
            what = f"task '{arguments['task']}' to open" if "task" in arguments else "the worker"
        limit = f"{self.start_timeout_s:g} s (`start_timeout_s`)"
        with waiting_for(what, limit):
            if not (reply := self._exchange(request, arguments, self.start_timeout_s)):
                raise StartTimeoutError(f"timed out: waited {limit} for {what}")
        for child in self._children:
            child.note_descendants()
        return reply

    def _exchange(self, request: str, arguments: dict[str, Any], left_s: float) -> dict[str, Any]:
        """The worker's reply to this very request. It is empty if the time ran out."""
        self._asked += 1
        unsent = json.dumps([self._asked, request, arguments]).encode() + b"\n"
        pipes = select.poll()
        pipes.register(self._answers, select.POLLIN)
        pipes.register(self._requests, select.POLLOUT)
        # In slices, so that the time during which a job is suspended doesn't count.
        while left_s > 0:
            began, ended = monotonic(), [child for child in self._children if child.has_ended]
            ready = dict(pipes.poll(1000 * min(left_s, SLICE_S)))
            left_s -= min(monotonic() - began, SLICE_S)
            if self._requests.fileno() in ready and not (unsent := self._send(unsent)):
                pipes.unregister(self._requests)
            if self._answers.fileno() in ready:
                reply = self._receive()
                if reply and self._host and "lost_its_host" in reply:
                    raise self._loss_of(self._host)
                if reply:
                    return reply
            elif ended:  # A process that it forked keeps the pipe open.
                raise self._loss_of(ended[-1])
        for child in self._children[::-1]:  # A worker that lost its host would no longer be stuck.
            child.interrupt()
        return {}

    def _send(self, unsent: bytes) -> bytes:
        """Write what the pipe takes, and return the rest."""
        with suppress(BrokenPipeError):
            return unsent[self._requests.write(unsent) or 0 :]
        return b""

    def _receive(self) -> dict[str, Any] | None:
        """Read what the pipe holds. Returns the reply to the last request, once it is whole."""
        if not (piece := self._answers.read(1 << 16)):
            raise self._loss_of(self._worker)
        self._received += piece
        if b"\n" not in piece:
            return None
        line, self._received = self._received, bytearray()
        with suppress(ValueError, KeyError, TypeError):
            if (reply := json.loads(line))["number"] == self._asked:
                self._answered = self._asked
                return dict(reply)
        self.kill()
        raise WorkerLostError("the worker's answer wasn't to the request that it was given")

    def _loss_of(self, child: Child) -> WorkerLostError:
        name = "the policy's process" if child is self._host else "the worker"
        error = WorkerLostError(f"{name} {child.cause_of_death()}")
        self.kill()
        return error

    def kill(self) -> None:
        """Kill the worker, the host, and every process that they started."""
        for child in self._children:
            child.kill()

    def close(self) -> None:
        if self._answers.closed:
            return
        with self._held:
            if self._answered == self._asked:  # Else it is busy, hung or dead.
                with suppress(JostleError):
                    self.ask("close", {}, CLOSE_TIMEOUT_S)


def scene_interpreter(keys: PlannedScene, in_conda: bool) -> str | None:
    """A scene's Python in a job. With `in_conda`, Snakemake has activated its environment."""
    if in_conda and keys.conda:
        return str(Path(os.environ["CONDA_PREFIX"], "bin", "python"))
    return keys.interpreter
