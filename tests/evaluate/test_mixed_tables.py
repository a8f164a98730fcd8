from collections import Counter

import pytest

from meeplezoo.cli.main import main
from meeplezoo.core.errors import InputError
from meeplezoo.core.records import Record
from meeplezoo.evaluate import as_html, as_text, evaluate, tournament

FIELD = ["greedy", "greedy+noise:0.1", "greedy+noise:0.3", "random"]


def test_each_agent_takes_each_seat_of_each_deal_and_its_result_is_the_records(tmp_path):
    result = evaluate("istanbul", FIELD[0], FIELD[1:], games=24, mixed=True, record=tmp_path)
    records = [Record.load(path) for path in sorted(tmp_path.iterdir())]
    assert result.games == len(records) == 24
    seated = Counter((r.start.seed, *place) for r in records for place in enumerate(r.agents))
    assert (len(seated), set(seated.values())) == (6 * 4 * 4, {1})
    assert len({record.agents[1] for record in records[::4]}) > 1  # Who follows the first varies.
    for match in result.results:
        games = match.to_pandas().set_index(["deal", "seat"])
        for number, record in enumerate(records):
            seat, scores = record.agents.index(match.agent), record.final().scores()
            game = games.loc[number // 4, seat]
            assert (game.outcome == "win") == (record.final().returns()[seat] == 1)
            assert game.margin == scores.pop(seat) - max(scores)
        assert match.interval[0] <= match.win_rate < match.interval[1]
    rubies = sum(sum(record.final().scores()) for record in records)
    assert sum(sum(own.values()) for own in result.habits().values()) == pytest.approx(rubies / 24)
    assert sum(own["asked"] for own in result.answers().values()) == sum(
        len(record.actions) for record in records
    )
    assert result.to_pandas()["agent"].tolist() == FIELD
    assert "mixed tables" in as_html(result)


def test_a_users_agent_never_meets_a_deal_twice(tmp_path):
    def mine(observations, masks):
        return masks.argmax(axis=1)

    how = {"games": 3, "num_players": 3, "max_rounds": 2, "mixed": True, "record": tmp_path}
    result = tournament("istanbul", [mine, *FIELD[2:]], **how)
    records = [r for r in map(Record.load, tmp_path.iterdir()) if "mine" in r.agents]
    assert len({record.start.seed for record in records}) == len(records) == 9
    assert "All 12 games were truncated" in as_text(result)


def test_a_mixed_tournament_ranks_the_field():
    result = tournament("istanbul", FIELD[::-1], games=60, num_players=3, mixed=True)
    assert [rating.agent for rating in result.ratings] == FIELD
    assert result.games == 4 * 60
    assert result.ratings[1].interval[0] < result.ratings[1].elo < result.ratings[1].interval[1]


def test_a_large_field_plays_no_more_tables_than_pairs():
    result = tournament(
        "istanbul", ["random"] * 8, games=1, num_players=5, max_rounds=1, mixed=True
    )
    played = Counter(match.agent for match in result.results)
    assert len(played) == 9
    assert result.games <= 5 * 9 * 8
    assert min(played.values()) > 0.6 * max(played.values())


def test_a_table_needs_an_agent_for_each_seat(tmp_path, capsys):
    with pytest.raises(InputError, match="4 seats needs as many agents, not 3"):
        evaluate("istanbul", "random", FIELD[:2], mixed=True, num_players=4)
    with pytest.raises(InputError, match="is for 2 players, not 3"):
        evaluate("basilica", "random", FIELD[:2], mixed=True)
    with pytest.raises(InputError, match="needs 4 agents, and there are 2"):
        tournament("istanbul", ["random"], mixed=True, num_players=4)
    words = "evaluate istanbul random --against greedy greedy --mixed --games 3 --report"
    for name, start in (("r.tex", b"% Needs"), ("r.pdf", b"%PDF"), ("r.page", b"<!doctype")):
        assert main([*words.split(), str(tmp_path / name)]) == 0
        assert (tmp_path / name).read_bytes().startswith(start)
    assert "greedy (2)" in capsys.readouterr().out
