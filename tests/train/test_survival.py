"""A run survives a cluster and a desktop."""

import io
import os
import resource
import signal
import sys
import threading
import time

import filelock
import psutil
import pytest
from stable_baselines3.common.callbacks import BaseCallback

from meeplezoo.cli.main import main
from meeplezoo.core.errors import InputError
from meeplezoo.core.jit.threads import checked_threads
from meeplezoo.core.system import files, limits
from meeplezoo.models import load_checkpoint
from meeplezoo.train import exploit, learning_curves, signals, train, train_seeds
from meeplezoo.train import run as launching
from tests.train.test_runs import Interrupt
from tests.train.test_studies import TINY, rows, same_weights

LINE = (
    'train basilica --network mlp --network-options {"widths":[8]} --optimizer adam --threads 1 '
    "--games 4 --rollout 8 --steps 128 --checkpoints 2 --evaluate-against random "
    "--evaluation-games 2"
).split()


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return train("basilica", tmp_path_factory.mktemp("whole"), **TINY)


class Signals(BaseCallback):
    """Sends them all in the second rollout, with a pause after each."""

    def __init__(self, *numbers, pause=0.0):
        super().__init__()
        self.numbers, self.pause = numbers, pause

    def _on_step(self):
        if self.num_timesteps == 40:
            for number in self.numbers:
                signal.raise_signal(number)
                time.sleep(self.pause)
        return True


def signal_before(monkeypatch, owner, name, number, call=1):
    function, calls = getattr(owner, name), []

    def signalling(*arguments):
        calls.append(arguments)
        if len(calls) == call:
            signal.raise_signal(number)
        return function(*arguments)

    monkeypatch.setattr(owner, name, signalling)


def test_each_signal_saves_even_when_a_launcher_repeats_it(whole, tmp_path):
    names = ("SIGINT", "SIGTERM", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU")
    for name in names:
        number, before = getattr(signal, name), signal.getsignal(getattr(signal, name))
        run = train("basilica", tmp_path / name, callback=Signals(number, number), **TINY)
        assert (run.finished, load_checkpoint(run).steps) == (False, 64)
        assert signal.getsignal(number) == before
    assert same_weights(train("basilica", run.folder, resume=True), whole)


def test_only_a_second_ctrl_c_ends_a_run_unsaved(tmp_path, monkeypatch):
    monkeypatch.setattr(signals, "_SECONDS_OF_ECHO", 0.001)
    slurm = Signals(signal.SIGUSR1, signal.SIGCONT, signal.SIGTERM, signal.SIGTERM, pause=0.01)
    assert load_checkpoint(train("basilica", tmp_path / "a", callback=slurm, **TINY)).steps == 64
    twice = Signals(signal.SIGINT, signal.SIGINT, pause=0.01)
    with pytest.raises(KeyboardInterrupt):
        train("basilica", tmp_path / "b", callback=twice, **TINY)


def test_the_callers_own_handler_runs_after_the_save(tmp_path):
    saved = []
    before = signal.signal(signal.SIGUSR2, lambda *_: saved.append(load_checkpoint(tmp_path).steps))
    try:
        train("basilica", tmp_path, callback=Signals(signal.SIGUSR2), **TINY)
    finally:
        signal.signal(signal.SIGUSR2, before)
    assert saved == [64]


def signalling_opponent(observations, masks):
    if signalling_opponent.is_armed:
        signalling_opponent.is_armed = False
        signal.raise_signal(signal.SIGTERM)
    return masks.argmax(axis=1)


def test_a_long_rollout_or_evaluation_is_given_up_and_made_again(whole, tmp_path, monkeypatch):
    monkeypatch.setattr(signals, "_SECONDS_TO_FINISH", 0)
    run = train("basilica", tmp_path / "a", callback=Signals(signal.SIGTERM), **TINY)
    assert load_checkpoint(run).steps == 32
    assert same_weights(train("basilica", run.folder, resume=True), whole)

    signalling_opponent.is_armed = True
    slow = {"evaluate_against": f"py:{__name__}:signalling_opponent", "checkpoints": 1}
    run = train("basilica", tmp_path / "b", **TINY | slow)
    assert (run.finished, run.milestones, load_checkpoint(run).steps) == (False, [], 128)
    run = train("basilica", run.folder, resume=True)
    assert (run.finished, [record.steps for record in run.milestones]) == (True, [128])
    assert load_checkpoint(run.folder / "best.safetensors").steps == 128


@pytest.mark.parametrize("seeds", [[], ["--seeds", "1", "0"]], ids=["one run", "seeds"])
def test_one_line_starts_a_run_and_goes_on_after_a_signal_at_start_up(
    whole, tmp_path, monkeypatch, seeds
):
    line = [*LINE, *seeds, "--out", str(tmp_path), "--auto-resume"]
    signal_before(monkeypatch, launching, "build_algorithm", signal.SIGUSR1, call=2 if seeds else 1)
    assert [main(line) for _ in range(3)] == [130, 0, 0]
    assert same_weights(tmp_path / "seed-0" if seeds else tmp_path, whole)


def test_a_signal_in_the_last_iteration_stops_what_would_follow(tmp_path):
    last = Interrupt(3, signal.SIGTERM)
    runs = train_seeds("basilica", tmp_path / "a", [0, 1, 2], callback=last, **TINY)
    assert [(run.finished, run.steps) for run in runs] == [(True, 128), (False, 0)]
    assert exploit("basilica", "random", tmp_path / "b", callback=last, **TINY) is None


def test_metrics_that_a_spreadsheet_holds_open_catch_up_later(whole, tmp_path, monkeypatch, capsys):
    def replace(draft, target, replace=os.replace):
        if target.name == "metrics.csv" and target.exists():
            raise PermissionError(13, "Access is denied")
        replace(draft, target)

    with monkeypatch.context() as windows:
        windows.setattr(os, "replace", replace)
        windows.setattr(files, "_PAUSES_BEFORE_RETRIES", ())
        run = train("basilica", tmp_path, save_seconds=0, **TINY)
    assert capsys.readouterr().err.count("open in another program") == 1
    assert same_weights(run, whole)
    assert len(rows(run)) == 1
    assert "lacks" not in learning_curves(tmp_path).as_text()
    train("basilica", tmp_path, resume=True)
    assert [row["train/loss"] for row in rows(run)] == [row["train/loss"] for row in rows(whole)]


def test_a_file_that_is_open_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    refusals = [PermissionError(13, "Access is denied")]

    def replace(draft, target, replace=os.replace):
        if refusals:
            raise refusals.pop()
        replace(draft, target)

    monkeypatch.setattr(os, "replace", replace)
    files.write_whole(tmp_path / "latest", "new")
    assert (tmp_path / "latest").read_text() == "new"


def test_threads_keep_to_a_containers_quota(monkeypatch):
    for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda _: 2)
    assert checked_threads(None) == 2


def test_memory_keeps_to_the_limit_of_a_slurm_job(tmp_path, monkeypatch):
    (tmp_path / "slurm" / "job_7" / "step_0").mkdir(parents=True)
    (tmp_path / "slurm" / "job_7" / "step_0" / "memory.max").write_text("max\n")
    (tmp_path / "slurm" / "job_7" / "memory.max").write_text(f"{1 << 20}\n")
    (tmp_path / "own").write_text("0::/slurm/job_7/step_0\n")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    with pytest.raises(InputError, match=r"0\.0 GiB is free"):
        limits.require_memory(300 << 20, "this")


def test_a_network_whose_activations_cannot_fit_is_refused(tmp_path):
    before = resource.getrlimit(resource.RLIMIT_AS)
    room = psutil.Process().memory_info().vms + (5 << 30)
    resource.setrlimit(resource.RLIMIT_AS, (room, before[1]))
    wide = {"network": "conv", "games": 16384, "network_options": {"channels": 384, "blocks": 1}}
    try:
        with pytest.raises(InputError, match=r"games=16384 .* network_options needs about"):
            train("basilica", tmp_path / "run", **wide)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
    assert not (tmp_path / "run").exists()


def test_memory_that_runs_out_later_gives_one_line(tmp_path):
    def allocate(names, _):
        return names["self"].network.value.weight.new_empty(1 << 60)

    with pytest.raises(MemoryError, match="not enough memory for games=4"):
        train("basilica", tmp_path, callback=allocate, **TINY)


def test_what_a_killed_process_leaves_blocks_no_retry(tmp_path):
    (tmp_path / "seed-0").mkdir()
    for name in ("seed-0/.lock", "seed-0/.settings.json.0a1b.part", ".seeds.json"):
        (tmp_path / name).touch()
    assert [run.finished for run in train_seeds("basilica", tmp_path, [0], **TINY)] == [True]


def test_a_file_system_without_locks_will_do(tmp_path, monkeypatch, capsys):
    def refuse(*_, **__):
        raise OSError(37, "No locks available")

    monkeypatch.setattr("meeplezoo.train.storage.folder._NO_LOCKING", (37,))
    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    assert train("basilica", tmp_path, **TINY).finished
    assert "without locks" in capsys.readouterr().err


def test_a_name_that_standard_output_cannot_spell_loses_no_results(whole, tmp_path, monkeypatch):
    named = tmp_path / "学生.safetensors"
    named.write_bytes((whole.folder / "latest.safetensors").read_bytes())
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["evaluate", "basilica", str(named), "--against", "random", "--games", "2"]) == 0
    sys.stdout.flush()
    assert b"??.safetensors" in sys.stdout.buffer.getvalue()


def test_a_second_thread_is_told_to_use_processes(whole, tmp_path):
    errors = []

    def train_beside():
        try:
            train("basilica", tmp_path / "second", **TINY)
        except InputError as error:
            errors.append(str(error))

    def start_thread(names, _):
        if names["self"].num_timesteps == 4:
            thread = threading.Thread(target=train_beside)
            thread.start()
            thread.join()
        return True

    assert same_weights(train("basilica", tmp_path / "a", callback=start_thread, **TINY), whole)
    assert "Use processes" in errors[0]


def test_what_training_returns_is_short_in_a_notebook(whole):
    assert repr(whole).startswith(f"{whole.folder}: finished after 128 decisions")
    assert "the network mlp" in repr(load_checkpoint(whole))
    assert max(len(repr(each)) for each in (whole, load_checkpoint(whole), whole.model)) < 300
