"""What is printed can be read on any console, and pasted into a shell."""

import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from kit import BAKEOFF, QUICK, customers, fit, saved

from bakeoff.errors import option
from bakeoff.table.names import find_column

NAMES = st.text(
    st.characters(exclude_categories=["Cs"]) | st.sampled_from("\\n'\"$ -\n\t"), min_size=1
)


@given(NAMES, st.sampled_from(["utf-8", "ascii", "cp1252"]))
def test_advice_finds_its_column_whatever_it_is_called(name, encoding):
    printed = option("--drop", name).encode(encoding, "backslashreplace").decode(encoding)
    assert printed.isprintable()
    assert find_column(shlex.split(printed)[1], ["some other column", name]) == name


def test_a_console_that_is_not_utf_8_gets_a_verdict_whose_advice_works_in_a_shell():
    table = customers().replace({"yes": "続ける"}).rename(columns={"renewed": "更新"})
    told = np.random.default_rng(0).normal(size=600) + 3.5 * (table["更新"] == "no")
    saved(table.assign(**{"退会\nit's $HOME": told}), Path("顧客.csv"))
    line = shlex.join([*BAKEOFF, "run", "顧客.csv", "--target", "更新", "--models", QUICK])

    def shell(line):
        settings = os.environ | {"PYTHONIOENCODING": "cp1252"}
        done = subprocess.run(["sh", "-c", line], env=settings, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode("cp1252")

    advice = shell(line).split("run again with ")[1].splitlines()[0]
    pasted = shell(f"printf '%s\\n' {advice}").splitlines()
    assert fit("顧客.csv", "更新", drop=pasted[1]).status == "ship"
