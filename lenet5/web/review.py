"""The routes of `lenet5 review`."""

from typing import Any

from flask import Flask, Response, abort, request

from lenet5.review.desk import Desk
from lenet5.web.exchange import body, jpeg

_LONGEST = 2400
_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def add_routes(app: Flask, desk: Desk) -> None:
    @app.get("/api/review")
    def pile() -> dict[str, Any]:
        known = request.args.get("known", type=int) == desk.version
        return {"version": desk.version} if known else desk.to_dict()

    @app.post("/api/review/uploads")
    def upload() -> dict[str, Any]:
        name, size = request.args.get("name", ""), request.content_length or 0
        return {"id": desk.upload(name, request.stream, size)}

    @app.delete("/api/review/uploads")
    def delete_uploads() -> dict[str, Any]:
        desk.delete_uploads()
        return desk.to_dict()

    @app.get("/api/review/pages/<page>")
    def values(page: str) -> dict[str, Any]:
        return desk.page(page)

    @app.put("/api/review/pages/<page>")
    def correct(page: str) -> dict[str, Any]:
        match body():
            case {"left_out": bool(out)}:
                desk.leave_out(page, out)
            case {"key": str(key), "typed": str() | None as typed, "was": was, "box": box}:
                desk.correct(page, key, typed, was, box)
            case _:
                abort(400, 'Send {"left_out": true}, or a value\'s key, box, was and typed.')
        return desk.page(page)

    @app.get("/api/review/pages/<page>/picture")
    def upright(page: str) -> Response:
        grey, shape = desk.upright(page)
        return jpeg(grey, _LONGEST, shape)

    @app.get("/api/review/sheet.<any(csv, xlsx):kind>")
    def sheet(kind: str) -> Response:
        return Response(desk.sheet(f".{kind}"), mimetype=_TYPES[kind])
