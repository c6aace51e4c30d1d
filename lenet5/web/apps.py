"""One page, with the views and routes of `watch` or of `review`."""

from pathlib import Path
from typing import Any

from flask import Flask, Response, send_from_directory
from werkzeug.exceptions import HTTPException

from edge_runtime.errors import Lenet5Error
from lenet5.editing.editor import Editor, NoPictureError
from lenet5.editing.merging import ConflictError
from lenet5.review.learning import Learner
from lenet5.review.meanings import AmbiguousError
from lenet5.review.session import ReviewSession
from lenet5.review.uploads import LARGEST
from lenet5.service.service import Service
from lenet5.web import collected, follow, review, setup
from lenet5.web.access import guard, has_token

_PAGE = Path(__file__).parent / "page"
_LARGEST_JSON = 1_000_000  # Bytes.
_STATUS = {ConflictError: 409, NoPictureError: 503}


def watch_app(service: Service, editor: Editor) -> Flask:
    views = ["follow", "setup", *["correct"] * bool(service.outputs.collection)]
    app = _app(views, editor, service.settings.token, _LARGEST_JSON)
    follow.add_routes(app, service)
    setup.add_view_routes(app, service, editor)
    collected.add_routes(app, service)
    return app


def review_app(
    session: ReviewSession, editor: Editor, learner: Learner, token: str | None
) -> Flask:
    app = _app(["review", "setup"], editor, token, LARGEST)
    app.register_error_handler(
        AmbiguousError, lambda error: ({"error": str(error), "choices": error.choices}, 422)
    )
    review.add_routes(app, session, learner)
    return app


def _app(views: list[str], editor: Editor, token: str | None, largest: int) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = largest
    guard(app, token)
    app.register_error_handler(
        HTTPException, lambda error: ({"error": error.description}, error.code)
    )
    app.register_error_handler(
        Lenet5Error, lambda error: ({"error": str(error)}, _STATUS.get(type(error), 400))
    )
    app.register_error_handler(OSError, lambda error: ({"error": f"{error.strerror}."}, 500))

    @app.get("/")
    def page() -> Response:
        status = 200 if has_token(token) else 401
        return Response((_PAGE / "page.html").read_bytes(), status, mimetype="text/html")

    @app.get("/<name>.<any(js, css):kind>")
    def asset(name: str, kind: str) -> Response:
        mimetype = "text/javascript" if kind == "js" else "text/css"
        return send_from_directory(_PAGE, f"{name}.{kind}", mimetype=mimetype)

    @app.get("/api/page")
    def about() -> dict[str, Any]:
        return {"views": views, "largest_upload": LARGEST}

    setup.add_routes(app, editor)
    return app
