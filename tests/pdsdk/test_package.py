import subprocess
import sys

PROGRAM = """
import sys, pdsdk
assert not {"sqlite3", "pdsdk.entries", "pdsdk.screening"} & sys.modules.keys()
assert pdsdk.bundle.load_bundle and not hasattr(pdsdk, "Forcaster")
assert pdsdk.Forecaster and "pdsdk.screening" not in sys.modules
assert all(getattr(pdsdk, n).__name__ == n for n in pdsdk.__all__ if n != "__version__")
"""


def test_each_public_name_loads_when_it_is_first_used():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
