"""What a user on Windows does first. `.ci/apart windows` runs this with Windows' Python."""

import json
import os
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from pettingzoo.test import api_test

from meeplezoo import basilica_v0, istanbul_v1

MEEPLEZOO = [sys.executable, "-m", "meeplezoo"]
RUN = Path("my runs", "première")
PATIENCE_SECONDS = 900


def output_of(*words: str, typed: str = "") -> str:
    done = subprocess.run([*MEEPLEZOO, *words], input=typed.encode(), stdout=subprocess.PIPE)
    assert done.returncode == 0, words
    return done.stdout.decode(errors="replace")


def check_environments() -> None:
    for game in (basilica_v0, istanbul_v1):
        api_test(game.env(), num_cycles=200)
        batch = game.batch(512, seed=0, threads=2)
        for _ in range(50):
            batch.step(batch.random_actions())
        assert batch.read("decisions").max() == 50


def check_stop_and_resume() -> None:
    settings = ["--steps", "150000", "--games", "256", "--threads", "1", "--checkpoints", "4"]
    command = [*MEEPLEZOO, "train", "basilica", "--out", str(RUN), *settings]
    command += ["--evaluation-games", "100"]
    training = subprocess.Popen(command)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (RUN / "resume.state").exists():
        assert training.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.2)
    # As from the keyboard, it reaches every process of the console, and so this one too.
    signal.signal(signal.SIGINT, lambda *_: None)
    os.kill(0, signal.CTRL_C_EVENT)
    assert training.wait(PATIENCE_SECONDS) == 130
    assert 0 < steps_of_run() < 150_000
    output_of("train", "basilica", "--out", str(RUN), "--resume")
    assert steps_of_run() >= 150_000


def steps_of_run() -> int:
    return int((RUN / "metrics.csv").read_text().splitlines()[-1].split(",")[1])


def check_evaluate() -> None:
    text = output_of("evaluate", "basilica", str(RUN), "--games", "100", "--json")
    against_random = json.loads(text)["results"][0]
    assert against_random["win_rate"] > 0.95
    print(output_of("evaluate", "istanbul", "master", "--games", "4", "--report", "report.html"))
    assert "master" in Path("report.html").read_text("utf-8")


def check_play() -> None:
    text = output_of("play", "istanbul", "--text", "--seat", "1", typed="1\n1\nquit\n")
    assert "master" in text
    command = [*MEEPLEZOO, "play", "istanbul", "--no-browser", "--seat", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert b"Play istanbul" in fetch(address)
            before = json.loads(fetch(f"{address}api/view"))
            after = json.loads(fetch(f"{address}api/advance", {"version": before["version"]}))
            assert after["version"] > before["version"]
        finally:
            server.kill()


def check_quick_tests() -> None:
    quick_tests = [sys.executable, "-m", "pytest", "--quick", "-n", "2", "-q"]
    subprocess.run(quick_tests, cwd=Path(__file__).parents[1], check=True)


def fetch(address: str, body: dict | None = None) -> bytes:
    data = json.dumps(body).encode() if body else None
    request = urllib.request.Request(address, data, {"Content-Type": "application/json"})
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(request) as response:
        return response.read()


if __name__ == "__main__":
    assert os.name == "nt"
    checks = (
        check_environments,
        check_stop_and_resume,
        check_evaluate,
        check_play,
        check_quick_tests,
    )
    for check in checks:
        check()
        print(f"{check.__name__}: passed", flush=True)
    Path("passed.txt").write_text("Every check passed.\n")
