"""The manual's commands and examples work as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, cli, ratings_frame

from recsys_cli.config.loader import load_conditions
from recsys_cli.models.registry import BUILT_IN, registry

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:Save [^`]*`([\w.]+)`[^\n]*\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run(page, request):
    """`sh`, `python` and `yaml` blocks are run. Others need a cluster, a download or a set-up."""
    if page.name == "tutorial.md":
        request.getfixturevalue("real_data")
        if not shutil.which("pdflatex"):
            pytest.skip("needs pdflatex and the acmart class")
    ratings_frame(0, 80, 60).to_csv("ratings.csv", index=False)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for name, language, code in BLOCK.findall(page.read_text()):
        if name:
            Path(name).write_text(code)
        elif language == "yaml":
            Path("example.yaml").write_text(code)
            assert load_conditions("example.yaml", registry())
        elif language in ("sh", "python"):
            command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stderr}"
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()
    if page.name == "tutorial.md":
        text = subprocess.check_output(["pdftotext", "article.pdf", "-"], text=True)
        assert all(word in text for word in ("Damped", "Last.fm", "Table 3", "damping"))
        assert "Overfull \\hbox" not in Path("article.log").read_text(errors="replace")


def test_the_manual_shows_the_shipped_example_and_every_parameter():
    assert (ROOT / "examples/cooccurrence.py").read_text() in (
        ROOT / "docs/extending.md"
    ).read_text()
    text = "".join(page.read_text() for page in PAGES if "models" in (page.stem, page.parent.name))
    names = {name for kind in BUILT_IN for name in (kind.name, *kind.keys())} - {"path"}
    assert not {name for name in names if not re.search(rf"\b{name}\b", text)}


def test_shell_completion():
    words = {"_RECSYS_COMPLETE": "bash_complete", "COMP_WORDS": "recsys gr", "COMP_CWORD": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "recsys_cli"], env=os.environ | words, capture_output=True
    )
    assert b"grid-search" in done.stdout


def test_reproducing_fails_without_data_and_says_how_to_get_it():
    message = cli("reproduce", "sigir2017", status=2).stderr
    assert "ml-1m.zip" in message and "nf_prize_dataset.tar.gz" in message


def test_reproducing_runs_what_is_at_hand(real_data, monkeypatch):
    shutil.copytree(real_data / "coat", "datasets/coat")
    monkeypatch.delenv("RECSYS_DATA_DIR")
    output = cli("reproduce", "ecir2015", "--no-report").stdout
    assert "Skipped ml100k-smoothing" in output and re.search(
        r"coat +RM2-AD +P@5 at delta=", output
    )
