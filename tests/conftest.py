import os
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PDSDK_DATA", ROOT.parent / "shared" / "data")).resolve()


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and tables."""
    if not DATA.is_dir():
        pytest.skip("real data not found: set PDSDK_DATA")
    return DATA


@pytest.fixture(scope="session")
def uci_table(data):
    return data / "uci-telemonitoring" / "parkinsons_updrs.data"


@pytest.fixture
def pdsdk_command(capsys):
    """Run the command in this process: returns (exit status, standard output, standard error)."""
    from pdcli.main import main

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return run


def pytest_sessionfinish(session):
    """With PDSDK_NO_SKIPS set, only a missing GPU may skip a test."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = [r.nodeid for r in reporter.stats.get("skipped", []) if "gpu" not in r.keywords]
    if os.environ.get("PDSDK_NO_SKIPS") and skipped:
        reporter.write_line(f"\nSkips are not allowed here: {', '.join(skipped)}", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
