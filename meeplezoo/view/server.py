"""The web server behind `meeplezoo play`."""

import secrets
import threading
from collections.abc import Callable
from typing import Any

import flask
import waitress
from werkzeug.exceptions import Conflict, Forbidden, HTTPException, NotFound, UnsupportedMediaType

from meeplezoo.core.errors import InputError, whole_number
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import parse_json
from meeplezoo.render.pages import fill_template
from meeplezoo.view.session import Session

_LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 16_384


def make_server(session: Session, port: int = 0) -> Any:
    port = whole_number("port", port, 0, 65_535)
    try:
        return waitress.create_server(
            make_app(session),
            host=_LOOPBACK,
            port=port,
            max_request_body_size=64 * MAX_REQUEST_BYTES,
        )
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {error.strerror}") from None


def make_app(session: Session) -> flask.Flask:
    app, lock = flask.Flask(__name__, static_folder=None), threading.Lock()
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    nonce = secrets.token_urlsafe(16)
    app.before_request(_refuse_strangers)

    @app.after_request
    def confine(response: flask.Response) -> flask.Response:
        response.headers["Content-Security-Policy"] = (
            f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; "
            "connect-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'"
        )
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.errorhandler(InputError)
    def refuse_input(error: InputError) -> Any:
        return {"error": str(error)}, 400

    @app.errorhandler(HTTPException)
    def refuse_request(error: HTTPException) -> Any:
        return {"error": error.description}, error.code

    @app.get("/")
    def page() -> str:
        return fill_template(
            "meeplezoo.view",
            "play.html",
            title=f"Play {session.setup.rules.name}",
            nonce=nonce,
            summary=session.setup.rules.summary,
            agents=list(session.agents),
            seats=session.setup.num_players,
        )

    @app.get("/api/view")
    def view() -> Any:
        with lock:
            return session.view()

    @app.get("/api/review")
    def review() -> Any:
        with lock:
            return session.review()

    @app.get("/api/record")
    def record() -> Any:
        with lock:
            return session.record().to_json(), {
                "Content-Disposition": "attachment; filename=game.json"
            }

    @app.post("/api/<command>")
    def change(command: str) -> Any:
        if not flask.request.is_json:
            raise UnsupportedMediaType("send the request as application/json")
        request = Document(parse_json(flask.request.get_data(), "the request"), "request")
        version, obey = request.integer("version", 0, 2**53), _command(session, command, request)
        request.refuse_other_fields()
        with lock:
            if version != session.version:
                raise Conflict("the game has moved on since this request was made")
            hint = obey()
            return session.view() | {"hint": hint}

    return app


def _command(session: Session, name: str, request: Document) -> Callable[[], int | None]:
    if name == "play":
        action = request.integer("action", 0, len(session.setup.rules.actions) - 1)
        return lambda: session.play(action)
    if name == "new":
        others = session.setup.num_players - 1
        seat, opponents = request.get("seat"), request.entries("opponents", others, others)
        return lambda: session.begin(seat, opponents)
    if name not in ("advance", "undo", "hint"):
        raise NotFound("there is no such command")
    return getattr(session, name)


def _refuse_strangers() -> None:
    """Another site must not reach the game, by a form, a script or a name that points here."""
    headers, port = flask.request.headers, flask.request.environ["SERVER_PORT"]
    host = headers.get("Host", "")
    if host.removesuffix(f":{port}") not in (_LOOPBACK, "localhost"):
        raise Forbidden(f"this server answers only to {_LOOPBACK} and localhost")
    is_foreign = headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    if headers.get("Origin", f"http://{host}") != f"http://{host}" or (
        is_foreign and flask.request.path != "/"
    ):
        raise Forbidden("this server answers only its own page")
