"""Both games beside PettingZoo, Pgx, OpenSpiel and stock MaskablePPO, in one run.

    pip install ".[peers]" && python benchmarks/speed.py --chart speed.svg

Run it on an idle machine. It prints Markdown tables.
"""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import footprint
import learners
import peers

from meeplezoo.core.batch import Batch
from meeplezoo.core.registry import find_game
from meeplezoo.envs.aec import GameEnv
from meeplezoo.render.charts import IntervalChart, picture_file
from meeplezoo.testing.speed import Rate, Work, aec_work, batch_work, connect_four_work, measure

BATCH = 1024
GAMES = ("basilica_v0", "istanbul_v1")


class Race(NamedTuple):
    label: str
    #: The names of two works.
    ours: str
    beside: str


def playout_work(batch: Batch) -> Work:
    def play() -> int:
        batch.deal()
        return batch.play_out()

    return play


def stepping(game: str) -> tuple[dict[str, Work], list[Race]]:
    setup = find_game(game).setup()
    works = {
        "AEC loop": aec_work(GameEnv(setup)),
        "batch": batch_work(Batch(setup, BATCH, 0)),
        "one thread": batch_work(Batch(setup, BATCH, 0, threads=1)),
        "two threads": batch_work(Batch(setup, BATCH, 0, threads=2)),
        "batch of 100,000": batch_work(Batch(setup, 100_000, 0)),
        "playouts": playout_work(Batch(setup, 64, 0, threads=1)),
    }
    races = [
        Race("AEC loop", "AEC loop", "PettingZoo"),
        Race("batch", "batch", "Pgx"),
        Race("playouts", "playouts", "OpenSpiel"),
        Race("two threads", "two threads", "one thread"),
        Race("100,000 games", "batch of 100,000", "batch"),
    ]
    return works, races


def training(game: str) -> tuple[dict[str, Work], list[Race]]:
    works = {
        "training": learners.our_work(learners.same_network(game, bfloat16=True)),
        "training in float32": learners.our_work(learners.same_network(game, bfloat16=False)),
        "stock, 8": learners.stock_work(game, 8),
        "stock, 256": learners.stock_work(game, 256),
    }
    races = [
        Race("training", "training", "stock, 8"),
        Race("training in float32", "training in float32", "stock, 8"),
        Race("training, beside 256", "training", "stock, 256"),
    ]
    return works, races


def run_races(
    entries: Callable[[str], tuple[dict[str, Work], list[Race]]],
    peer_works: dict[str, Work],
    rounds: int,
    seconds: float,
    games: Iterable[str] = GAMES,
) -> list[tuple[Race, Rate, Rate]]:
    works, races = dict(peer_works), []
    for game in games:
        own_works, own_races = entries(game)
        own = {name: f"{game} {name}" for name in own_works}
        works |= {own[name]: work for name, work in own_works.items()}
        races += [
            Race(f"{game} {race.label}", own[race.ours], own.get(race.beside, race.beside))
            for race in own_races
        ]
    rates = measure(works, rounds, seconds)
    return [(race, rates[race.ours], rates[race.beside]) for race in races]


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def thousands(rate: Rate) -> str:
    median, lowest, highest = (f"{value / 1000:,.{int(rate.median < 1e5)}f}" for value in rate)
    return f"{median} ({lowest}–{highest})"


def print_races(results: list[tuple[Race, Rate, Rate]]) -> None:
    print_table(
        ["Work", "Thousand steps a second", "Beside", "Thousand steps a second", "Ratio"],
        (
            [race.ours, thousands(a), race.beside, thousands(b), f"{a.median / b.median:.2f}"]
            for race, a, b in results
        ),
    )


def figures_of(game: str) -> dict[str, float]:
    return {
        **learners.time_shares(learners.our_learner(game), iterations=8),
        "bytes in a state": find_game(game).state.itemsize,
        **footprint.memory(game),
        **footprint.start_up(game),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--chart", type=Path, help="write the ratios as an SVG file")
    arguments = parser.parse_args()
    peer_works = {
        "PettingZoo": connect_four_work(),
        "Pgx": peers.pgx_work(BATCH),
        "OpenSpiel": peers.open_spiel_work(),
    }
    results = run_races(stepping, peer_works, 5 * arguments.rounds, 0.08)
    results += run_races(training, {}, arguments.rounds, 0.3)
    print_races(results)
    if arguments.chart:
        rows = [
            (race.label, *(value / theirs.median for value in ours))
            for race, ours, theirs in results
            if race.beside in peer_works or race.label.endswith("training")
        ]
        chart = IntervalChart(rows, "times as fast as the peer")
        arguments.chart.write_bytes(picture_file(chart, ".svg", columns=2))
    figures = {game: figures_of(game) for game in GAMES}
    print_table(
        ["", *figures],
        (
            [name, *(f"{own[name]:,.{2 * (own[name] < 99)}f}" for own in figures.values())]
            for name in next(iter(figures.values()))
        ),
    )


if __name__ == "__main__":
    main()
