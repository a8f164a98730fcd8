import itertools
import time

import pytest

from meeplezoo.core.system.terminal import ProgressBar
from tests.playing import python


def test_a_log_file_gets_a_few_lines_and_no_frames(capsys, monkeypatch):
    monkeypatch.setattr(time, "monotonic", itertools.count(step=0.1).__next__)
    with ProgressBar("playing", 1000, shown=True) as bar:
        for _ in range(1000):
            bar.advance(1)
    assert capsys.readouterr().err == "".join(f"playing {n}%\n" for n in range(10, 101, 10))


@pytest.mark.parametrize(("flags", "lines"), [([], 1), (["--quiet"], 0)])
def test_a_command_says_what_it_waits_for_before_it_waits(flags, lines, tmp_path):
    """This stand-in for torch ends the process, so what was said came before the wait."""
    (tmp_path / "torch.py").write_text("import os; os._exit(7)")
    done = python("-m", "meeplezoo", "train", "basilica", "--out", "run", *flags, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (7, "Loading PyTorch.\n" * lines)
