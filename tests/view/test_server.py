import json

import pytest

from meeplezoo.agents import Agent
from meeplezoo.core.records import Record
from meeplezoo.view.server import make_app, make_server
from meeplezoo.view.session import Session

SEED = 123_456_789_012_345


@pytest.fixture
def session():
    return Session("istanbul", ["greedy", "random"], seed=SEED, num_players=3, max_rounds=4)


@pytest.fixture
def client(session):
    return make_app(session).test_client()


def send(client, command, **fields):
    return client.post(
        f"/api/{command}", json={"version": client.get("/api/view").json["version"], **fields}
    )


def test_it_listens_on_loopback_only(session):
    server = make_server(session)
    assert server.socket.getsockname()[0] == "127.0.0.1"
    server.close()


def test_nothing_hidden_is_sent_until_the_game_is_over(session, client):
    while not (view := client.get("/api/view").json)["result"]:
        assert [client.get(f"/api/{name}").status_code for name in ("record", "review")] == [
            400
        ] * 2
        assert all(seed not in json.dumps(view) for seed in (str(SEED), f"{SEED:x}"))
        real, session._games[-1] = session.game, session.game.resample(session.seat)
        assert client.get("/api/view").json == view
        session._games[-1] = real
        if view["choices"]:
            send(client, "play", action=send(client, "hint").json["hint"])
        else:
            send(client, "advance")
    judged = client.get("/api/review").json["review"]
    assert {opinion["seat"] for opinion in judged["opinions"] if opinion} == {session.seat}
    record = Record.from_json(client.get("/api/record").json)
    assert (record.start.seed, record.agents) == (SEED, ["person", "greedy", "random"])


def test_a_new_game_keeps_the_last_finished_one_but_no_record_of_a_running_one(session, client):
    def finish():
        while not session.game.is_over:
            is_own = session.game.player == session.seat
            session.play(session.game.legal_actions()[0]) if is_own else session.advance()
        return client.get("/api/record").json

    first = finish()
    for _ in range(2):
        assert send(client, "new", seat=0, opponents=["random"] * 2).json["has_earlier_game"]
    assert client.get("/api/record").json == first != finish()
    send(client, "undo")
    assert client.get("/api/record").json == first


class Peeker(Agent):
    """It keeps every game that any of its methods is handed."""

    wants_history = True

    def __init__(self):
        self.games, self.histories = [], []

    def act(self, decisions):
        self.games.append(decisions.batch.game(decisions.games[0]))
        self.histories.append(decisions.history[0])
        return decisions.observe()[1].argmax(axis=1)

    def choose(self, game, *more, **named):
        self.games.append(game)
        return super().choose(game, *more, **named)

    def warm_up(self, game):
        self.games.append(game)


def test_a_users_agent_gets_the_history_and_never_the_real_game(monkeypatch):
    peeker = Peeker()
    monkeypatch.setattr("meeplezoo.view.session.make_agent", lambda *_, **__: peeker)
    session = Session("basilica", ["peeker"], "peeker", seed=SEED)
    session.warm_up()
    while session.game.player == session.seat:
        session.play(session.hint())
    session.advance()
    assert [len(history) for history in peeker.histories] == [0, 1, 2, 3]
    deck = session.game.state.deck[:40].tolist()
    assert all(g.seed != SEED and g.state.deck[:40].tolist() != deck for g in peeker.games)


def test_a_hint_stays_the_same_for_a_position():
    session = Session("basilica", ["random"], "random")
    hints = [session.hint(), session.hint()]
    session.play(hints[0])
    session.undo()
    assert {*hints, session.hint()} == {hints[0]}


def test_a_repeated_request_is_refused_and_undo_takes_a_move_back(client):
    start = client.get("/api/view").json
    move = {"version": start["version"], "action": start["choices"][0]["action"]}
    assert [client.post("/api/play", json=move).status_code for _ in range(2)] == [200, 409]
    assert send(client, "undo").json["svg"] == start["svg"]


@pytest.mark.parametrize(
    ("command", "request_", "status"),
    [
        ("play", {"json": {"version": 0, "action": 1}}, 409),
        ("play", {"json": {"version": 1, "action": 132}}, 400),
        ("play", {"json": {"version": 1, "action": "1"}}, 400),
        ("play", {"json": [1]}, 400),
        ("play", {"json": {"version": 1, "action": 1, "padding": "x" * 20_000}}, 413),
        ("play", {"data": "[" * 9_000, "content_type": "application/json"}, 400),
        ("play", {"data": '{"version": 1, "action": 1}', "content_type": "text/plain"}, 415),
        (
            "play",
            {"json": {"version": 1, "action": 1}, "headers": {"Origin": "http://localhost:1"}},
            403,
        ),
        ("play", {"json": {"version": 1, "action": 1}, "headers": {"Host": "other.test"}}, 403),
        (
            "play",
            {"json": {"version": 1, "action": 1}, "headers": {"Sec-Fetch-Site": "cross-site"}},
            403,
        ),
        ("advance", {"json": {"version": 1}}, 400),
        ("undo", {"json": {"version": 1}}, 400),
        ("record", {"json": {"version": 1}}, 404),
        ("new", {"json": {"version": 1, "seat": 0, "opponents": ["greedy", "expert"]}}, 400),
        (
            "new",
            {"json": {"version": 1, "seat": 0, "opponents": ["py:json:loads", "runs/first"]}},
            400,
        ),
        ("new", {"json": {"version": 1, "seat": 3, "opponents": ["greedy"] * 2}}, 400),
        ("new", {"json": {"version": 1, "seat": 0, "opponents": ["greedy"] * 2, "seed": 1}}, 400),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(client, command, request_, status):
    before = client.get("/api/view").json
    response = client.post(f"/api/{command}", **request_)
    assert (response.status_code, bool(response.json["error"])) == (status, True)
    assert client.get("/api/view").json == before
