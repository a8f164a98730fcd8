import itertools
import time

from meeplezoo.core.system.terminal import ProgressBar


def test_a_log_file_gets_a_few_lines_and_no_frames(capsys, monkeypatch):
    monkeypatch.setattr(time, "monotonic", itertools.count(step=0.1).__next__)
    with ProgressBar("playing", 1000, shown=True) as bar:
        for _ in range(1000):
            bar.advance(1)
    assert capsys.readouterr().err == "".join(f"playing {n}%\n" for n in range(10, 101, 10))
