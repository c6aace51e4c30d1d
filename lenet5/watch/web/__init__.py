"""`--serve`: the page, the JSON routes and Prometheus's metrics."""

import logging
import socket
import threading

import waitress

from edge_runtime.errors import Lenet5Error, UsageError
from lenet5.watch.service import Service
from lenet5.watch.web.access import is_loopback
from lenet5.watch.web.routes import make_app

_SHORTEST_TOKEN = 8


def serve(service: Service, host: str, port: int) -> None:
    """Start the server on threads of its own."""
    token = service.settings.token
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
        make_app(service), sockets=[listener], max_request_body_size=1 << 16
    )
    threading.Thread(target=server.run, name="web", daemon=True).start()
    shown = f"[{host}]" if ":" in host else host
    logging.getLogger("lenet5").info(
        "The page is at http://%s:%d/", shown, listener.getsockname()[1]
    )
