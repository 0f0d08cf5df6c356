"""What every command shares."""

import os
import subprocess
import sys

import pytest

from pdcli.main import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_wrong_usage_is_one_line_that_points_to_the_help(pdsdk_command, name):
    status, out, err = pdsdk_command(name, "--no-such-option")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("pdsdk: ") and err.endswith(f"See `pdsdk {name} --help`.\n")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("analyze a.wav --columns uci", "add --csv or --out"),
        ("analyze a.wav --jobs 0", "a whole number of 1 or more, not '0'"),
        ("train uci --out b --jobs two", "a whole number of 1 or more, not 'two'"),
        ("train uci --out b --seed 99999999999", "from 0 to 2147483648"),
        ("clinic serve --port 70000", "from 0 to 65535"),
        ("evaluate uci --report a --predictions ./a", "a file each"),
        ("patient join j.db clinic.example --code 1 --date-of-birth 20.03.58", "all four digits"),
        ("mri stage --clinical age", "NAME=VALUE"),
    ],
)
def test_an_option_that_cannot_be_is_wrong_usage(pdsdk_command, words, cause):
    status, _, err = pdsdk_command(*words.split())
    assert status == 2 and cause in err


@pytest.mark.parametrize("words", [(), ("patient",), ("clinic",), ("mri",)])
def test_without_an_action_the_choices_are_shown(pdsdk_command, words):
    status, out, _ = pdsdk_command(*words)
    assert status == 2 and out.startswith(" ".join(["usage: pdsdk", *words, "[-h]"]))


def test_the_first_help_loads_no_library():
    program = "import sys, pdcli.main; pdcli.main.main([]); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("False\n")


def test_a_name_that_the_output_cannot_encode_is_escaped(tmp_path):
    words = ["patient", "create", "声.db", "--birth-year", "1958", "--sex", "male"]
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    out = subprocess.check_output([sys.executable, "-m", "pdcli", *words], cwd=tmp_path, env=narrow)
    assert out.startswith(rb"\u58f0.db: male")
