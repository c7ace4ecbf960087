"""Start a server or a job by forking a Python that has imported the slow libraries already.

Imports are most of what such a process costs a test. It is still a process of its own, with its own
variables, and it can be killed. Only Linux can fork these libraries safely, so others start afresh.
"""

import gc
import importlib
import json
import multiprocessing
import os
import runpy
import shutil
import socket
import socketserver
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import psutil

_SLOW_TO_IMPORT = (
    "app",
    "ui.http.server",
    "connective.inference.predictor",
    "connective.inference.encoders.pretrained",
    "transformers.models.bert.modeling_bert",
    "transformers.models.xlm_roberta.modeling_xlm_roberta",
    "peft",
)
_ADDRESS = "TSUNAGI_TEST_WARM_PYTHON"  # by which a forked server forks its jobs in turn
_LONGEST_ORDER = 200_000  # bytes


class Forked:
    """As much of `subprocess.Popen` as servers and jobs use. `stdout` is an open file."""

    def __init__(self, command, *, env, stdout, stderr=None, **_):
        address = os.environ.get(_ADDRESS) or _start_warm_python()
        order = json.dumps([command[1:], env | {_ADDRESS: address}, str(Path.cwd())])
        self._line = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._line.connect(address)
        outputs = [stdout.fileno(), stderr.fileno() if stderr else 2]
        socket.send_fds(self._line, [order.encode()], outputs)
        self.pid, self.returncode = int(self._line.recv(16)), None
        self._process = psutil.Process(self.pid)

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            self._process.kill()

    def wait(self):
        if self.returncode is None:
            with self._line:
                self.returncode = int(self._line.recv(16))
        return self.returncode


start = Forked if sys.platform == "linux" else subprocess.Popen
# What pretrain.jobs.launching is given in place of the module of that name.
subprocess_for_jobs = SimpleNamespace(Popen=start, DEVNULL=subprocess.DEVNULL)


@cache
def _start_warm_python():
    address = str(Path(tempfile.mkdtemp()) / "socket")
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen()  # so that the first order waits for the imports
        subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno())],
            cwd=Path(__file__).parents[1],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
    return address


class _WarmPython(socketserver.ForkingMixIn, socketserver.TCPServer):
    def __init__(self, listener):
        socketserver.BaseServer.__init__(self, listener.getsockname(), None)
        self.socket, self._tests = listener, os.getppid()

    def service_actions(self):
        super().service_actions()
        if os.getppid() != self._tests:  # they have ended, in whatever way
            shutil.rmtree(Path(self.server_address).parent)
            sys.exit()

    def finish_request(self, line, _address):
        """Runs in a fork, which tells of its own child's pid and then of its exit status."""
        order, outputs, *_ = socket.recv_fds(line, _LONGEST_ORDER, 2)
        fork = multiprocessing.get_context("fork")
        child = fork.Process(target=_become, args=(*json.loads(order), outputs))
        child.start()
        for output in outputs:
            os.close(output)
        line.send(b"%d" % child.pid)
        child.join()
        with suppress(BrokenPipeError):  # whoever asked for it has been killed
            line.send(b"%d" % child.exitcode)


def _become(arguments, environment, folder, outputs):
    from huggingface_hub import constants

    from pretrain.jobs import launching

    for number, output in enumerate(outputs, 1):
        os.dup2(output, number)
    sys.stdout, sys.stderr = (os.fdopen(n, "w", buffering=1, encoding="utf-8") for n in (1, 2))
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    importlib.reload(constants)  # it reads its variables on import
    constants.HF_HUB_DISABLE_TELEMETRY = True  # which app.py sets only after that
    launching.subprocess = subprocess_for_jobs
    sys.argv = arguments[arguments.index("-m") + 1 :]
    sys.modules.pop(sys.argv[0], None)
    runpy.run_module(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    warm_python = _WarmPython(socket.socket(fileno=int(sys.argv[1])))
    gc.disable()
    for name in _SLOW_TO_IMPORT:
        importlib.import_module(name)
    gc.freeze()  # or each fork would copy every object, to look for garbage among them
    gc.enable()
    warm_python.serve_forever()
