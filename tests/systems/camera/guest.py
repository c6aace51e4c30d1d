"""What runs inside the virtual machine, as root. The first check that fails ends it."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from devices import Loopback, Vivid, run

PATIENCE = 150  # Seconds. Emulation on a busy machine is slow.
AS_PI = {
    "user": 1000,
    "group": 1000,
    "extra_groups": [44],
    "env": {"HOME": "/home/pi", "XDG_RUNTIME_DIR": "/run/user/1000"},
}
EVENT = re.compile(r"^\d{4}-\S+Z (.*)\n", re.MULTILINE)


def passed(what):
    print(f"ok at {time.monotonic():3.0f} s: {what}")


class Program:
    """Each check sees only what the program said since the last."""

    def __init__(self, *command, **options):
        self._process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
        )
        os.set_blocking(self._process.stdout.fileno(), False)

    def _expect(self, what, condition):
        said, deadline = "", time.monotonic() + PATIENCE
        while not condition(said):
            time.sleep(0.2)
            ended = self._process.poll() is not None
            said += (self._process.stdout.read() or b"").decode()
            if not condition(said) and (ended or time.monotonic() > deadline):
                sys.exit(f"FAILED: {what}. It said:\n{said}")
        print("".join(f"    {line}\n" for line in said.splitlines()), end="")
        assert "Traceback" not in said
        passed(what)

    def says(self, words, what):
        self._expect(what, lambda said: words in said)

    def reads(self, scene, what):
        number = Path("/scenes", scene, "number").read_text()
        self._expect(what, lambda said: number in (t.replace(" ", "") for t in EVENT.findall(said)))

    def ends_with(self, status):
        assert self._process.wait(PATIENCE) == status, self._process.stdout.read()

    def stop(self):
        self._process.terminate()
        self.ends_with(0)


def watch_0():
    return Program("/venv/bin/lenet5", "watch", "0", **AS_PI)


def systemctl(*arguments):
    return subprocess.check_output(["systemctl", "--user", *arguments], text=True, **AS_PI).strip()


def service(name):
    return systemctl("show", "--value", f"--property={name}", "lenet5")


def check_the_command():
    """One `lenet5 watch 0` outlives two cameras. Each shows another number than the last."""
    camera, watch = Vivid("first"), watch_0()
    watch.reads("first", "reads a camera")

    rival = watch_0()
    rival.says("is busy", "a busy camera says so")
    rival.ends_with(1)

    camera.unplug()
    watch.says("not plugged in", "an unplugged camera says so")
    camera = Loopback("second", "YUYV")
    watch.reads("second", "reads YUYV, after the camera was unplugged")

    camera.stall()
    watch.says("stopped sending", "a stalled camera says so")
    camera.unplug()
    Loopback("first", "MJPG")
    watch.reads("first", "reads MJPEG, after the camera was unplugged")
    watch.stop()


def check_the_service():
    Path("/home/pi/lenet5/lenet5.toml").write_text("source = 0\n")
    run("systemctl", "start", "user@1000")
    journal = Program("journalctl", "--follow", "--no-tail", "--output=cat", "_UID=1000")
    systemctl("enable", "--now", "--quiet", "lenet5")  # Returns once the service says it is ready.
    journal.reads("first", "the shipped unit reads under systemd")

    os.kill(int(service("MainPID")), signal.SIGKILL)
    journal.reads("first", "systemd restarts the killed service, and it reads again")
    assert service("NRestarts") == "1"
    assert service("WatchdogTimestampMonotonic") != "0"
    systemctl("stop", "lenet5")
    assert service("Result") == "success"
    passed("it stops cleanly")


passed("booted")
check_the_command()
check_the_service()
print("All camera checks passed.")
