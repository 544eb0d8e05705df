import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, cli, ratings_frame

from recsys_cli import InputError
from recsys_cli.config.library import shipped_configs
from recsys_cli.config.loader import load_conditions, load_config
from recsys_cli.models.registry import BUILT_IN, registry

START = "dataset: {name: demo}\nmodels:\n  A: {model: user-knn}\n"


def config(text, *overrides):
    Path("c.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
    return load_config("c.yaml", registry(), overrides)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (
            "split: {test_fracton: 0.5}",
            r"line 4: `split.test_fracton` .*Did you mean `test_fraction`",
        ),
        (
            "split:\n  method: kfold\n  test_fraction: 0.1",
            "line 6: .*no effect with `method: kfold`",
        ),
        ("split: {method: hold-out}", "line 4: .*Did you mean `holdout`"),
        ("split: {test_fraction: 20}", "line 4: .*should be less than 1"),
        ("split: holdout", "line 4: .*should hold keys"),
        ("split: {method: given}", "line 4: .*add `train` and `test`"),
        ("evaluation:\n  metrics:\n    - P@5\n    - ndgc@5", "line 7: .*Did you mean `nDCG`"),
        ("evaluation: {metrics: [P]}", "line 4: .*needs a cutoff"),
        ("tuning: {metric: Gini@5}", "line 4: .*accuracy metric"),
        ("reference: {a: {P@10: 1}}", "line 4: .*Did you mean `A`"),
        ("sede: 1", "line 4: .*Did you mean `seed`"),
        (
            "  B: {model: user-knn, mu: 5}",
            "line 4: `models.B.mu` has no effect with `similarity: cosine`",
        ),
        ("  B: {model: rm2, lambda: 0.5}", "line 4: `models.B.lambda` has no effect"),
        ("  B: {model: rm2, k: 5}", "no effect with `neighborhood: ppc`"),
        ("  B: {model: userknn}", "line 4: .*Did you mean `user-knn`"),
        ("  B: {k: 5}", "line 4: `models.B.model` is missing"),
        ("  B: {model: item-knn, k: 0}", "line 4: `models.B.k` is `0`.* or 'all'"),
        ("  B: {model: item-knn, k: true}", "does not take true or false"),
        ("  B: {model: item-knn, normalised: true}", "Did you mean `normalized`"),
        ("  B: {model: ease, regularization: .nan}", "line 4"),
        ("  B:\n    model: item-knn\n    grid: {kk: [1]}", "line 6: .*Did you mean `k`"),
        (
            "  B:\n    model: item-knn\n    grid:\n      k: [1, -2]",
            "line 7: `models.B.grid.k` is `-2`",
        ),
        ("  B: {model: item-knn, grid: {mu: [1]}}", "`models.B.grid.mu` has no effect"),
        ("  B: {model: item-knn, grid: {k: []}}", "has no values"),
        ("  B: {model: item-knn, grid: {k: {from: 1, to: 1e12}}}", "limit of 10,000"),
        (
            "  B: {model: rp3beta, grid: {alpha: &r {from: 1, to: 5, step: 0.01}, beta: *r}}",
            "160,801 points",
        ),
        ("  A: {model: random}", "line 4: `A` is given twice"),
        ("\tseed: 1", "line 4: not valid YAML"),
        ("seed: !!python/object/apply:os.getpid []", "line 4: .*tags"),
        ("seed: " + "[" * 5000, "deeper than 20"),
        ("seed: &a [*a]", "limit"),
        (
            "a0: &a0 [x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)),
            "limit",
        ),
    ],
)
def test_mistakes_name_the_line_and_the_fix(more, message):
    with pytest.raises(InputError, match=f"^c.yaml.*{message}"):
        config(START + more)


def test_a_mistake_stops_the_command_before_any_work():
    Path("c.yaml").write_text(START + "split: {test_fracton: 0.5}")
    result = cli("run", "c.yaml", status=2)
    assert result.stderr.startswith("Error: c.yaml, line 4") and not Path("results").exists()


def test_scalars_follow_yaml_1_2_and_labels_are_text():
    loaded = config(
        START
        + "  no: {model: ease, grid: {regularization: [1e-3, 1.0e3, 010]}}\n  007: {model: random}"
    )
    assert [point.model.regularization for point in loaded.models["no"].grid.points] == [
        0.001,
        1000,
        10,
    ]
    assert list(loaded.models) == ["A", "no", "007"]


def test_ranges_are_exact_and_idle_parameters_collapse():
    loaded = config(
        START + "  B: {model: rm2, grid: {delta: {from: 0, to: 0.3, step: 0.1}}}\n"
        "  C: {model: user-knn, grid: {similarity: [cosine, probabilistic], mu: [1, 2]}}"
    )
    assert [point.model.delta for point in loaded.models["B"].grid.points] == [0, 0.1, 0.2, 0.3]
    assert [point.values.get("mu") for point in loaded.models["C"].grid.points] == [None, 1, 2]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_resaved_configs_mean_the_same(encoding):
    text = f"# Cañamares\n---\n{START}evaluation: {{metrics: [nDCG@5]}}\n"
    resaved = (
        text.replace("\n", " \t\r\n\r\n").replace("nDCG", "ndcg").replace("models:", "models:\t")
    )
    assert config(resaved.encode(encoding)).resolved() == config(text).resolved()


def test_an_override_drops_what_it_replaces():
    ratings_frame().to_csv("mine.csv")
    text = START + "split: {test_fraction: 0.3}\nreference: {gone: {P@10: 0.1}}"
    loaded = config(text, "dataset.path=mine.csv", "split.method=kfold").resolved()
    assert "name" not in loaded["dataset"] and list(loaded["reference"]) == ["gone"]
    assert loaded["split"] == {"method": "kfold", "folds": 5, "repeats": 1}


def test_overrides_and_merges():
    text = START + "  v1.2: &base {model: ease}\n  B: {<<: *base, regularization: 3}\nseed: 4"
    loaded = config(text, "models.v1.2.regularization=1e2", "split.method=kfold", "seed=null")
    assert [loaded.models[label].model.regularization for label in ("v1.2", "B")] == [100, 3]
    assert (loaded.split.method, loaded.seed) == ("kfold", 0)
    with pytest.raises(InputError, match=r"^--set models\.A\.k=x: "):
        config(START, "models.A.k=x")


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_are_valid_and_resolve_to_themselves(name):
    ratings_frame().to_csv("ratings.csv")
    cli("init", name)
    for config in load_conditions(f"{name}.yaml", registry()).values():
        assert load_config(config.resolved(), registry()).resolved() == config.resolved()


def test_init_overwrites_nothing():
    Path("demo.yaml").write_text("mine")
    cli("init", status=2)
    assert Path("demo.yaml").read_text() == "mine"


def test_models_and_schema_cover_every_parameter():
    listing, schema = cli("models").stdout, json.loads(cli("schema").stdout)
    for kind in BUILT_IN:
        keys = kind.keys()
        assert f"{kind.name}: " in listing and all(f"  {key} = " in listing for key in keys)
        assert set(schema["$defs"][f"model-{kind.name}"]["properties"]) == {*keys, "model", "grid"}


def test_parameters_are_described_by_their_docstrings():
    listing = cli("models", "--plugin", ROOT / "examples/cooccurrence.py").stdout
    assert "Items with fewer ratings" in listing and "divided by popularity to this" in listing
    assert "Names the result folder" in cli("schema").stdout


def test_help_imports_no_numerical_library():
    code = "import sys; from recsys_cli.cli import main; "
    code += "main(['--help'], standalone_mode=False); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "grid-search" in modules
    assert not {"numpy", "scipy", "pandas", "numba", "pyarrow", "matplotlib"} & set(modules)
