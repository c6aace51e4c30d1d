"""A network camera over HTTP: an MJPEG stream, or an address that gives one picture a request."""

import io
import re
import time
from collections.abc import Generator
from functools import partial
from typing import TYPE_CHECKING

from edge_runtime.errors import Lenet5Error, needs_extra
from edge_runtime.video.address import Address
from edge_runtime.video.health import Health
from edge_runtime.video.sources import mjpeg
from edge_runtime.video.sources.failures import secrets_hidden
from edge_runtime.video.sources.frame import TIMEOUT, Decode
from edge_runtime.video.sources.live import Wanted

if TYPE_CHECKING:
    import requests

SLOWEST = 12  # Seconds for an answer. go2rtc's snapshot waits up to 10 for a keyframe.
_SMALL_READ = 1024  # Bytes.
_SNAPSHOT_PAUSE = 0.2  # Seconds.
_LARGEST = 32 << 20  # Bytes of one picture. A BMP of 3840×2160 has 25 million.
_HEAD = 12  # Bytes that tell what a body is. Cameras give all sorts of content types.
# PNG, BMP, GIF, TIFF, WebP, PNM and HEIC. One JPEG is read as a stream of one.
_PICTURE = re.compile(rb"\x89PNG|BM|GIF8|II\*\0|MM\0\*|RIFF....WEBP|P[1-6]\s|....ftyp", re.DOTALL)
_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<")


def frames(
    address: Address, health: Health, wanted: Wanted
) -> Generator[Decode | None, None, None]:
    return _polled(_session(), address, health, wanted)


def request(address: Address) -> None:
    """Ask an address once, as for a camera's lamp."""
    try:
        with _session() as session:
            _get(session, address).close()
    except OSError as error:
        raise Lenet5Error(_explained(error, address)) from None


def _session() -> "requests.Session":
    # Both imports take a noticeable part of a Pi's start-up.
    import ssl

    with needs_extra("An HTTP camera", "requests"):
        import requests

    session = requests.Session()
    session.trust_env = False  # A camera is never behind the machine's proxy.
    trusted = ssl.get_default_verify_paths()  # The system's, where a camera's own can be added.
    session.verify = trusted.cafile or trusted.capath or True
    session.headers["Accept-Encoding"] = "identity"
    return session


def _polled(
    session: "requests.Session", address: Address, health: Health, wanted: Wanted
) -> Generator[Decode | None, None, None]:
    from http.client import HTTPException

    from urllib3.exceptions import HTTPError

    with session, secrets_hidden(address):
        try:
            while True:
                pictures = 0
                with _get(session, address) as response:
                    read = _arrived(response)
                    for decode in _pictures(read, health):
                        pictures += 1
                        yield decode
                if not pictures:
                    raise Lenet5Error("It answers, but with no picture. Check the path.")
                if pictures > 1:
                    return
                time.sleep(_SNAPSHOT_PAUSE)
                wanted()  # It raises if the look is over, so that the camera is not asked again.
        except (OSError, HTTPException, HTTPError) as error:
            raise Lenet5Error(_explained(error, address)) from None


def _arrived(response: "requests.Response") -> mjpeg.Read:
    """Return a way to read what has arrived, without waiting for more.

    urllib3 has `read1` from 2.2 on. In Debian 12's 1.26, a read waits until it is full, so there a
    frame's end may wait for the start of the next.
    """
    raw = response.raw
    return raw.read1 if hasattr(raw, "read1") else lambda size: raw.read(min(size, _SMALL_READ))


def _get(session: "requests.Session", address: Address) -> "requests.Response":
    """The password is sent only once the camera asks, so never openly to one that takes a digest."""
    from requests.auth import HTTPBasicAuth, HTTPDigestAuth

    get = partial(session.get, address.bare, stream=True, timeout=(TIMEOUT, SLOWEST))
    response = get()
    if response.status_code == 401 and address.user and not session.auth:
        response.close()
        if "digest " in response.headers.get("WWW-Authenticate", "").lower():
            session.auth = HTTPDigestAuth(address.user, address.password)
        else:
            session.auth = HTTPBasicAuth(address.user.encode(), address.password.encode())
        response = get()
    if not response.ok:
        response.close()
        advice = "the user and the password" if response.status_code in (401, 403) else "the path"
        raise Lenet5Error(f"It answers with status {response.status_code}. Check {advice}.")
    return response


def _pictures(read: mjpeg.Read, health: Health) -> Generator[Decode | None, None, None]:
    body = _read_up_to(_HEAD, read)
    if _PICTURE.match(body):
        yield partial(mjpeg.decoded, body + _read_up_to(_LARGEST, read))
    elif _PAGE.match(body):
        raise Lenet5Error("This is a web page. Give the URL of the stream in it.")
    else:
        head = io.BytesIO(body)
        yield from mjpeg.decoders(lambda size: head.read(size) or read(size), health)


def _read_up_to(size: int, read: mjpeg.Read) -> bytes:
    content = bytearray()
    while len(content) < size and (chunk := read(min(size - len(content), 1 << 16))):
        content += chunk
    return bytes(content)


def _explained(error: BaseException, address: Address) -> str:
    """The first cause says it best. Each library around it adds its name and the URL."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    if isinstance(error, TimeoutError):
        return "It has been silent for too long."
    said = getattr(error, "strerror", None) or address.without_secrets(str(error).strip())
    return f"No connection ({said})."
