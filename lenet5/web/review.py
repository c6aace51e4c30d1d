"""The routes of `lenet5 review`."""

from typing import Any

from flask import Flask, Response, abort, request

from lenet5.review.learning import Learner
from lenet5.review.session import ReviewSession
from lenet5.web.exchange import body, jpeg

_LONGEST = 2400
_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def add_routes(app: Flask, session: ReviewSession, learner: Learner) -> None:
    @app.route("/api/review/learning", methods=["GET", "POST"])
    def learning() -> dict[str, Any]:
        model = session.layout.regions[0].model
        if request.method == "POST":
            learner.start(model, session.learnable())
        return learner.to_dict(model)

    @app.get("/api/review")
    def pile() -> dict[str, Any]:
        known = request.args.get("known", type=int) == session.version
        return {"version": session.version} if known else session.to_dict()

    @app.post("/api/review/uploads")
    def upload() -> dict[str, Any]:
        name, size = request.args.get("name", ""), request.content_length or 0
        return {"id": session.upload(name, request.stream, size)}

    @app.delete("/api/review/uploads")
    def delete_uploads() -> dict[str, Any]:
        session.delete_uploads()
        return session.to_dict()

    @app.get("/api/review/pages/<page>")
    def values(page: str) -> dict[str, Any]:
        return session.page(page)

    @app.put("/api/review/pages/<page>")
    def correct(page: str) -> dict[str, Any]:
        match told := body():
            case {"left_out": bool(out)}:
                session.leave_out(page, out)
            case {"turn": True}:
                session.turn(page)
            case {"key": str(key), "row": "add" | "remove" as change}:
                session.change_row(page, key, change)
            case {"key": str(key), "list": str(texts)}:
                session.fill_down(page, key, texts.rstrip().splitlines())
            case {"forget": str(correction)}:
                session.forget(page, correction)
            case {"key": str(key), "typed": str() | None as typed, "was": was, "box": box}:
                session.correct(page, key, typed, was, box, told.get("number"))
            case _:
                abort(400, 'Send {"left_out": true}, or a value\'s key, box, was and typed.')
        return session.page(page)

    @app.get("/api/review/pages/<page>/meaning")
    def meaning(page: str) -> dict[str, Any]:
        key, typed = request.args.get("key", ""), request.args.get("typed", "")
        return {"stored": session.stored_as(page, key, typed)}

    @app.get("/api/review/pages/<page>/picture")
    def upright(page: str) -> Response:
        grey, shape = session.upright(page)
        return jpeg(grey, _LONGEST, shape)

    @app.get("/api/review/sheet.<any(csv, xlsx):kind>")
    def sheet(kind: str) -> Response:
        return Response(
            session.sheet(f".{kind}", "decimal_comma" in request.args), mimetype=_TYPES[kind]
        )
