import csv
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest
from helpers import cli, run, search, write_config

from recsys_cli.evaluation.bias import BIAS
from recsys_cli.results.escape import file_names

ODD = "rm2_jm 80% & <b>$k#5"
LABELS = [ODD, "=1+1", "007", "NA", "_a|b $x^$", "../up", "'quoted"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("report"))
        models = {label: {"model": "user-knn", "k": n} for n, label in enumerate(LABELS, 1)}
        models[ODD] = {"model": "rm2", "clusters": 3, "grid": {"delta": [0, 0.1, 0.5]}}
        models["007"] |= {"grid": {"k": [1, 5, 40, "all"], "normalized": [True, False]}}
        config = write_config(models=models, reference={ODD: {"P@10": 0.1234}})
        return search(config, overrides=["name=<i>n</i>"], report=True, cache=False)


def test_every_kind_of_figure_is_made_inside_the_folder(results):
    kinds = [
        *("metric-P-at-10", "metric-nDCG-at-10", "profile-size", "profile-size-smoothing"),
        *("grid-k", "grid-normalized", "grid-smoothing", "rating-distribution"),
        *("recommended-vs-popularity", "recommended-vs-mean-rating", "rating-vs-popularity"),
    ]
    made = {path.name for path in (results.folder / "figures").iterdir()}
    assert made == {f"{kind}.{ending}" for kind in kinds for ending in ("pdf", "png")}


def test_labels_stay_text(results):
    tex, markdown = ((results.folder / f"metrics.{end}").read_text() for end in ("tex", "md"))
    assert r"rm2\_jm 80\% \& \textless{}b\textgreater{}\$k\#5" in tex
    assert r"\toprule" in tex and r"\textbf{0." in tex and tex.isascii()
    assert r"rm2\_jm 80% &amp; &lt;b&gt;\$k\#5" in markdown and r"\_a\|b" in markdown
    for path in results.folder.glob("*.csv"):
        cells = [cell for row in csv.reader(path.read_text().splitlines()) for cell in row]
        assert not any(cell.startswith("=") for cell in cells)
    assert "'=1+1" in cli("compare", results.folder, "--format", "csv").stdout
    assert list(dict.fromkeys(results.metrics.model)) == LABELS
    assert set(results.recommendations.model) == set(LABELS)


def test_labels_are_text_in_plots(results):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    for name in ("metric-P-at-10", "profile-size", "recommended-vs-popularity"):
        text = subprocess.check_output(
            ["pdftotext", "-raw", results.folder / f"figures/{name}.pdf", "-"]
        )
        assert all(label.replace(" ", "") in "".join(text.decode().split()) for label in LABELS)


def test_file_names_are_safe_and_distinct():
    names = file_names([*LABELS, "a b", "a_b", "A_B", "CON", "..", "é"]).values()
    assert all(re.fullmatch(r"\w[\w-]*", name, re.ASCII) for name in names)
    assert len({name.lower() for name in names} - {"con"}) == len(LABELS) + 6


def in_a_browser(path):
    """The page's elements. Its title becomes: pictures that loaded | tags from labels | a cell."""
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium")
    page = path.read_text()
    assert not re.search(r'src="(?!data:)|href="(?!data:|\./)', page)
    probe = (
        "<script>onload = () => document.title = [[...document.images].filter(i => i.naturalWidth)"
        ".length, document.querySelectorAll('b, i').length, document.querySelector('td').innerText]"
        ".join('|')</script>"
    )
    Path("page.html").write_text(page + probe)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom"
    command = [browser, *(f"--{flag}" for flag in flags.split())]
    command.append(f"--user-data-dir={Path('profile').resolve()}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    command.append(Path("page.html").resolve().as_uri())
    return subprocess.run(command, capture_output=True, text=True, timeout=120).stdout


def test_a_browser_shows_the_whole_report(results):
    dom = in_a_browser(results.folder / "report.html")
    assert "<title>11|0|rm2_jm 80% &amp; &lt;b&gt;$k#5</title>" in dom
    shown = "0.1234", "Overlap with POP", "random holdout", "p (wilcoxon)", "Search space"
    assert all(text in dom for text in shown)


def test_the_report_above_conditions_has_their_tables_and_leads_to_each():
    config = write_config(
        evaluation={"metrics": ["P@5"], "groups": {"items": {"head": 0.2}}},
        reference={"Quoted": {"P@5": 0.4321}},
        conditions={"<b>a</b> #1?": {}, "javascript:b": {"seed": 1}},
    )
    overview = run(config, report=True)
    page = (overview.folder / "report.html").read_text()
    links = [overview.folder / unquote(link) for link in re.findall(r'<a href="(.*?)"', page)]
    assert links == [one.folder / "report.html" for one in overview.conditions.values()]
    assert all(text in links[0].read_text() for text in ("<h2>Groups", "(0.4321)"))
    dom = in_a_browser(overview.folder / "report.html")
    assert "<title>6|0|POP</title>" in dom
    assert all(text in dom for text in ("Kendall", "<h2>Groups", "(0.4321)", "&lt;b&gt;a"))


def test_a_report_with_empty_lists_and_only_bias_metrics():
    models = {"none": {"model": "average", "min_ratings": 1000}, "POP": {"model": "popularity"}}
    config = write_config(models=models, evaluation={"metrics": [f"{name}@5" for name in BIAS]})
    results = run(config, report=True)
    values = results.metrics.set_index(["model", "metric"]).value
    assert values["none", "Coverage@5"] == 0 and values.isna()["none", "Popularity@5"]
    assert results.audit.set_index("model").pop_overlap["POP"] == 1
    assert "nan" not in (results.folder / "metrics.md").read_text()
