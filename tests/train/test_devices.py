import subprocess
import sys
from pathlib import Path

from meeplezoo.evaluate import evaluate


def test_every_algorithm_trains_resumes_and_exports_on_a_device_of_its_own(tmp_path):
    command = [sys.executable, "-m", "tests.train.on_a_device", tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    refusal, *runs = done.stdout.splitlines()
    assert "tensors of two devices" in refusal
    assert [line.split()[1] for line in runs] == ["128"] * 6
    exported, saved = (
        evaluate("basilica", tmp_path / name, "random", games=2).results[0].margins.tolist()
        for name in ("agent.onnx", "default")
    )
    assert exported == saved
