"""The server. It listens on loopback, answers its own page only, and reads no file that a request names."""

from __future__ import annotations

from base64 import b64decode
from typing import Any

from flask import Flask, Response, abort, jsonify, request
from waitress import create_server
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from derive.errors import InputError
from derive.render.html import stylesheet
from derive.web.jobs import ACTIONS, Job, Reply, perform
from derive.web.worker import Worker

HOST = "127.0.0.1"
REQUEST_LIMIT = 8_000_000
TEXT_LIMIT = 200_000
UPLOAD_LIMIT = 5_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(worker: Worker, timeout: float) -> Flask:
    app = Flask(__name__)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=REQUEST_LIMIT)

    @app.before_request
    def refuse_other_pages() -> None:
        if request.origin not in (None, f"http://{request.host}"):
            abort(403, "Only derive's own page may ask.")
        if request.method == "POST" and not request.is_json:
            abort(415, "A request is JSON.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> tuple[Response, int]:
        too_large = isinstance(error, RequestEntityTooLarge)
        cause = "That is too much for this page. The command line takes larger files." if too_large else None
        return jsonify(error={"cause": cause or error.description}), error.code or 400

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/page.css")
    def page_style() -> Response:
        return Response(stylesheet(), mimetype="text/css")

    @app.post("/stop")
    def stop() -> Response:
        worker.stop()
        return jsonify()

    @app.post("/<action>")
    def act(action: str) -> Response:
        if action not in ACTIONS:
            abort(404)
        job = _job(action, request.get_json(), timeout)
        # Reading takes no time, so it does not queue behind a slow question.
        return _response(perform(job) if action == "read" else worker.perform(job))

    return app


def _job(action: str, fields: Any, timeout: float) -> Job:
    try:
        uploads = tuple((str(name), b64decode(content)) for name, content in fields.get("files", {}).items())
        job = Job(
            action,
            str(fields["text"]),
            checking=fields.get("mode") == "check",
            uploads=uploads,
            room=min(max(float(fields.get("room", 38)), 14), 44),
            question=max(0, int(fields.get("question", 0))),
            hint=max(1, int(fields.get("hint", 1))),
            timeout=timeout,
        )
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        abort(400, "The request is malformed.")
    if len(job.text) > TEXT_LIMIT or sum(len(content) for _, content in uploads) > UPLOAD_LIMIT:
        abort(413)
    return job


def _response(reply: Reply) -> Response:
    return Response(reply, mimetype="application/pdf") if isinstance(reply, bytes) else jsonify(reply)


def listen(worker: Worker, port: int, timeout: float) -> Any:
    """A server that is bound but not yet running. Port 0 takes any free one."""
    try:
        app = create_app(worker, timeout)
        return create_server(app, host=HOST, port=port, threads=8, max_request_body_size=REQUEST_LIMIT)
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used: {error.strerror}.", "Choose another with --port."
        ) from None
