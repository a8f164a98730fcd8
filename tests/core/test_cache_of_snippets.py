from tests.playing import python

SNIPPET = """
from meeplezoo.core.compiling import kernel

@kernel
def doubled(number):
    return 2 * number

"""
PROGRAM = f"""
from meeplezoo.core.compiling import entry

names = dict(__name__="snippet")
exec({SNIPPET!r}, names)
doubled = names["doubled"]
print(entry(lambda number: doubled(number))(21))
"""


def test_a_kernel_that_no_import_reaches_runs_again_in_a_second_process(tmp_path, monkeypatch):
    monkeypatch.setenv("MEEPLEZOO_CACHE_DIR", str(tmp_path))
    for _ in range(2):
        result = python("-c", PROGRAM)
        assert result.stdout == "42\n", result.stderr
    assert list(tmp_path.glob("*.kernel"))
