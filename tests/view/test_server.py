import json

import pytest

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
