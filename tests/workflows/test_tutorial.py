"""docs/own-models.md, block by block, on simulated windows and with one epoch a fit."""

import re
import shlex
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import fourmc
from fourmc import workflows
from fourmc.sequence import decode
from tests.processes import MLFLOW, ROOT, run, serving
from tests.toys import planted_examples

SMALLER = {
    "li2020/E.coli": "toy",
    "lin2017/E.coli": "toy",
    "--trials 4": "--trials 2 --jobs 1",
    "trials=4": "trials=2",
    "epochs: int = 10": "epochs: int = 2",
    "arch=arch)": "arch=arch, settings={'epochs': 1})",
}


def blocks():
    text = (ROOT / "docs/own-models.md").read_text()
    for full, small in SMALLER.items():
        assert full in text
        text = text.replace(full, small)
    return re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)


def test_the_tutorial(store, cli, monkeypatch):
    monkeypatch.setattr(workflows, "cv", partial(workflows.cv, jobs=1))
    (_, source), *steps = blocks()
    Path("transformer.py").write_text(source)
    names = {"__name__": "tutorial"}
    for language, code in steps:
        if language == "python":
            exec(code, names)
            continue
        for program, *arguments in map(shlex.split, code.splitlines()):
            if program == "fourmc":
                cli(*arguments)
            else:
                serve = [names["best"].model if each == "MODEL" else each for each in arguments]

    assert len(list(store.runs({"kind": "trial"}))) == 2
    pairs = pd.read_csv("paper/pairs.csv").query("metric == 'auc'")
    assert pairs["difference"].tolist() == pytest.approx([pair.difference for pair in names["comparison"].pairs])
    assert len(pairs) == 6
    assert "transformer.py:Transformer vs convnet" in Path("paper/differences.svg").read_text()
    assert Path("explanations/attributions.pdf").read_bytes().startswith(b"%PDF")

    explain = partial(workflows.explain, "transformer-bundle", "toy", view=["attention"])
    assert "--arch" in explain().left_out["attention"]
    assert pd.DataFrame(explain(arch="transformer.py:Transformer").attention["4mC"]).shape == (41, 41)
    Path("transformer.py").write_text(source.replace('32, activation="relu"', '32, activation="tanh"'))
    with pytest.raises(fourmc.UserError, match="does not build the network that was fitted"):
        fourmc.load("transformer-bundle").to_keras("transformer.py:Transformer", member=0)

    Path("transformer.py").write_text("open('ran', 'w')")
    program = (
        "import sys; from fourmc import workflows; found = workflows.explain('transformer-bundle', 'toy'); "
        "print(found.attributions.method, sorted(found.left_out), 'tensorflow' in sys.modules)"
    )
    assert run(sys.executable, "-c", program).stdout.strip() == "sampled Shapley values ['attention', 'umap'] False"
    windows = decode(planted_examples(6, seed=5).windows)
    with serving(*MLFLOW, *serve) as client:
        served = client.post("/invocations", json={"inputs": windows}).json()["predictions"]
    expected = fourmc.load("transformer-bundle").predict(windows)["score"]
    assert [each["score"] for each in served] == pytest.approx(expected.tolist())
    assert not Path("ran").exists()
