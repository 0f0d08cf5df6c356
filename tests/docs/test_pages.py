"""The manual's examples run as they are written."""

import re
import shlex
from pathlib import Path

import pytest
import soundfile

from pdacoustics import synthesize

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture
def folder_with_a_vowel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("aah.wav", synthesize(), 44100)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_python_examples(page, folder_with_a_vowel):
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    assert names["forecast"].low < 21 < names["forecast"].high


def test_shell_examples(folder_with_a_vowel, pdsdk_command):
    lines = blocks("docs/api.md", "sh")[0].splitlines()
    statuses = [pdsdk_command(*shlex.split(line, comments=True)[1:])[0] for line in lines]
    assert set(statuses) == {0}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
