from tests.playing import python

SNIPPET = """
from meeplezoo.core.compiling import entry

@entry
def doubled(number):
    return 2 * number

print(doubled(21))
"""


def test_a_kernel_that_no_import_reaches_runs_again_in_a_second_process(tmp_path, monkeypatch):
    monkeypatch.setenv("MEEPLEZOO_CACHE_DIR", str(tmp_path))
    for _ in range(2):
        result = python("-c", f"exec({SNIPPET!r}, {{'__name__': 'snippet'}})")
        assert result.stdout == "42\n", result.stderr
    assert list(tmp_path.glob("*.kernel"))
