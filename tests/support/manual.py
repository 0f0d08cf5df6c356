"""Runs a page's examples as they are written.

Every `python` and `sh` block runs, in order, unless the line above it reads
`<!-- not run: the reason -->`.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    path.relative_to(ROOT).as_posix()
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
]
_BLOCK = re.compile(r"^(<!-- not run: .+? -->\n)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@dataclass
class Block:
    language: str
    text: str
    runs: bool


@dataclass
class Outcome:
    output: str = ""
    #: What the page's Python has defined.
    names: dict = field(default_factory=dict)


def blocks(page):
    found = _BLOCK.findall((ROOT / page).read_text())
    return [Block(kind, text, not skip) for skip, kind, text in found if kind in ("python", "sh")]


def run(page, folder, swaps=None, env=None):
    """`swaps` exchanges text first: a clinic's address for the test's, a model for a tiny one."""
    examples, outcome = [block for block in blocks(page) if block.runs], Outcome()
    assert examples, f"{page} has no example to run"
    for old, new in (swaps or {}).items():
        assert any(old in block.text for block in examples), f"{page} no longer has {old!r}"
        for block in examples:
            block.text = block.text.replace(old, str(new))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        for name, value in (env or {}).items():
            patch.setenv(name, str(value))
        for block in examples:
            if block.language == "python":
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    exec(compile(block.text, page, "exec"), outcome.names)
                outcome.output += printed.getvalue()
            else:
                shell = ["bash", "-euxo", "pipefail", "-c", block.text]
                result = subprocess.run(shell, input="", capture_output=True, text=True)
                assert result.returncode == 0, result.stderr[-3000:]
                outcome.output += result.stdout
    return outcome
