"""The server behind `watch --serve` and `review`. docs/page.md describes its routes."""

import logging
import socket
import threading

import waitress
from flask import Flask

from edge_runtime.errors import Lenet5Error, UsageError
from lenet5.web.access import is_loopback

_SHORTEST_TOKEN = 8
_CONNECTIONS, _IDLE = 500, 20  # At once, and the seconds after which a silent one is closed.


def serve(app: Flask, host: str, port: int, token: str | None) -> None:
    """Start the server on threads of its own."""
    if not is_loopback(host) and len(token or "") < _SHORTEST_TOKEN:
        raise UsageError(
            f"Serving on {host} needs a token of at least {_SHORTEST_TOKEN} characters. "
            "Set LENET5_TOKEN, for example to the output of: openssl rand -hex 16"
        )
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise Lenet5Error(
            f"Cannot serve on {host}:{port}: {error.strerror}. Choose another --serve."
        ) from error
    logging.getLogger("waitress").setLevel(logging.ERROR)
    server = waitress.create_server(
        app,
        sockets=[listener],
        max_request_body_size=app.config["MAX_CONTENT_LENGTH"] + 1,
        connection_limit=_CONNECTIONS,
        channel_timeout=_IDLE,
        cleanup_interval=_IDLE // 4,
        asyncore_use_poll=True,
    )
    threading.Thread(target=server.run, name="web", daemon=True).start()
    shown = f"[{host}]" if ":" in host else host
    logging.getLogger("lenet5").info(
        "The page is at http://%s:%d/", shown, listener.getsockname()[1]
    )
