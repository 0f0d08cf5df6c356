"""New virtual environments outside the checkout."""

import os
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

PINS = Path(__file__).parents[2] / "requirements-dev.txt"


class Environment:
    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.python, self.pdsdk = folder / "bin" / "python", folder / "bin" / "pdsdk"
        self.packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))

    def install(self, *words):
        pip = [sys.executable, "-m", "pip", "--python", self.python, "install", "--quiet"]
        subprocess.run([*pip, "--constraint", PINS, *words], check=True)

    def link(self, wheel, extra):
        """As `install` of that extra, in a moment: what it requires is linked in from here."""
        self.install("--no-deps", "--no-compile", wheel)
        (ours,) = metadata.distributions(path=[str(self.packages)])
        for name in {name for name, _ in _required(ours, extra, set())}:
            theirs = metadata.distribution(name)
            for top in {file.parts[0] for file in theirs.files} - {"..", "__pycache__"}:
                if not (link := self.packages / top).exists():
                    link.symlink_to(theirs.locate_file(top))


def _required(distribution, extra, found):
    for needed in map(Requirement, distribution.requires or ()):
        if needed.marker is None or needed.marker.evaluate({"extra": extra}):
            for key in {(needed.name, each) for each in {"", *needed.extras}} - found:
                found.add(key)
                _required(metadata.distribution(needed.name), key[1], found)
    return found


def bare(home, **variables):
    """Built from nothing: ONNX Runtime also holds its telemetry back wherever CI is set."""
    return {"HOME": str(home), "PATH": os.defpath, **variables}


def run(*command, home, **variables):
    words, environment = list(map(str, command)), bare(home, **variables)
    return subprocess.run(words, cwd=home, env=environment, capture_output=True, text=True)
