"""The guest's cameras. Each is a real V4L2 driver, which takes /dev/video0 when plugged in."""

import fcntl
import os
import struct
import subprocess
import threading
import time
from pathlib import Path

DEVICE = "/dev/video0"
_SET_FORMAT, _OUTPUT, _PROGRESSIVE = 0xC0D05605, 2, 1  # From linux/videodev2.h.


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def plug_in(driver, *options):
    run("/boot/busybox", "insmod", f"/boot/{driver}.ko", *options)
    os.chown(DEVICE, 0, 44)  # The group video, as udev would.
    os.chmod(DEVICE, 0o660)


class Loopback:
    """v4l2loopback offers just one format, as a webcam does. It cannot go while it is open."""

    def __init__(self, scene, pixels):
        plug_in("v4l2loopback", "video_nr=0")
        self._frame = Path("/scenes", scene, pixels).read_bytes()
        self._output = os.open(DEVICE, os.O_RDWR)
        layout = struct.pack("I4x2I4sI", _OUTPUT, 640, 480, pixels.encode(), _PROGRESSIVE)
        fcntl.ioctl(self._output, _SET_FORMAT, layout.ljust(208, b"\0"))
        self._stalled = threading.Event()
        self._feed = threading.Thread(target=self._write, daemon=True)
        self._feed.start()

    def _write(self):
        while not self._stalled.wait(0.2):
            os.write(self._output, self._frame)

    def stall(self):
        self._stalled.set()
        self._feed.join()

    def unplug(self):
        self.stall()
        os.close(self._output)
        # A watcher lets go of it between its tries.
        while subprocess.call(
            ["/boot/busybox", "rmmod", "v4l2loopback"], stderr=subprocess.DEVNULL
        ):
            time.sleep(0.1)


class Vivid:
    """The kernel's test driver. Like a USB camera it serves one program, and can go at any time.

    Its output is looped to its input. Both must have one format, and OpenCV will ask for BGR.
    """

    def __init__(self, scene):
        s_video = ("num_inputs=1", "input_types=2", "num_outputs=1", "output_types=0")
        unscaled = ("ccs_cap_mode=0", "ccs_out_mode=0")
        plug_in("vivid", "node_types=0x101", "vid_cap_nr=0", "vid_out_nr=9", *s_video, *unscaled)
        run("v4l2-ctl", "--device", DEVICE, "--set-ctrl", "loop_video=1,osd_text_mode=2")
        output = ["v4l2-ctl", "--device=9", "--silent", "--set-fmt-video-out=pixelformat=BGR3"]
        stream = ["--stream-out-mmap", f"--stream-from=/scenes/{scene}/BGR3", "--stream-loop"]
        self._feed = subprocess.Popen(output + stream, stderr=subprocess.DEVNULL)

    def unplug(self):
        Path("/sys/bus/platform/drivers/vivid/unbind").write_text("vivid.0")
        self._feed.kill()
