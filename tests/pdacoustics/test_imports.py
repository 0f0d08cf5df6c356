import subprocess
import sys

PROGRAM = """
import sys, numpy
before = set(sys.modules)
import pdacoustics
assert pdacoustics.analyze(pdacoustics.synthesize(), 44100).quality.usable
files = [getattr(sys.modules[name], "__file__", None) or "" for name in set(sys.modules) - before]
print(*[f for f in files if "site-packages" in f and "numpy" not in f and "pdacoustics" not in f])
"""


def test_an_analysis_needs_only_numpy_and_warns_of_nothing():
    run = subprocess.run([sys.executable, "-Werror", "-c", PROGRAM], capture_output=True, text=True)
    assert (run.returncode, run.stdout.strip(), run.stderr) == (0, "", "")
