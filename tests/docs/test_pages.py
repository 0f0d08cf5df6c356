"""What holds for every page of the manual. The files beside this one run the examples."""

import importlib
import re
import shlex
from pathlib import Path

import pytest
import soundfile

import manual
from pdacoustics import synthesize
from pdcli.main import COMMANDS, parse
from pdcli.options import Parser

every_page = pytest.mark.parametrize("page", manual.PAGES)


def prose(path):
    return re.sub(r"^```.*?^```", "", path.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_somewhere(page):
    here, broken = manual.ROOT / page, []
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(here)):
        target = here.parent / file if file else here
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{file}#{anchor}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = (manual.ROOT / "README.md").read_text()
    assert [page for page in manual.PAGES if f"({page})" not in readme] == ["README.md"]


def test_every_page_with_examples_has_a_test_that_runs_them():
    tests = "".join(file.read_text() for file in Path(__file__).parent.glob("test_*.py"))
    runnable = {page for page in manual.PAGES if any(b.runs for b in manual.blocks(page))}
    assert runnable - set(re.findall(r'\brun\(\s*"(.*?)"', tests)) == set()


@every_page
def test_examples_that_cannot_run_here_at_least_parse(page):
    for block in manual.blocks(page):
        if block.language == "python":
            compile(block.text, page, "exec")
        elif not block.runs:
            lines = re.sub(r"(^|\s)#.*", "", block.text).replace("\\\n", " ")
            for words in re.findall(r"(?:^|[ /(])pdsdk ([^|&;>)\n]*)", lines, re.MULTILINE):
                if (words := shlex.split(words)) and words[0] in COMMANDS:
                    assert parse(words).act, words


def test_the_readmes_examples(tmp_path):
    soundfile.write(tmp_path / "aah.wav", synthesize(), 44100)
    outcome = manual.run("README.md", tmp_path)
    assert "Forecast for" in outcome.output
    assert outcome.names["forecast"].low < 21 < outcome.names["forecast"].high


def test_the_page_of_commands_names_each_and_each_action():
    page = (manual.ROOT / "docs" / "commands.md").read_text()
    for name in COMMANDS:
        (row,) = re.findall(rf"^\| `{name}` .*", page, re.MULTILINE)
        actions = re.findall(
            r"^    (\S+)", help_of(name).partition("\n  ACTION\n")[2], re.MULTILINE
        )
        assert [action for action in actions if f"`{action}`" not in row] == []


def help_of(name):
    parser = Parser()
    importlib.import_module(f"pdcli.{name}").configure(parser)
    return parser.format_help()
