import json

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

import fourmc
from fourmc.features.encodings import ENCODINGS
from fourmc.sequence import decode
from tests.toys import planted_examples

WINDOW = "A" * 20 + "C" + "G" * 10 + "T" * 10


@pytest.mark.parametrize("name", ENCODINGS)
def test_values_match_an_independent_tool(mirror, name):
    path = mirror.parent / "reference/encodings.json"
    if not path.exists():
        pytest.skip("needs reference/encodings.json beside the mirror")
    reference = json.loads(path.read_text())
    values = fourmc.Encoder(name).transform(reference["windows"])
    np.testing.assert_allclose(values, reference["encodings"][name]["values"], atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("binary.+0.C", 1),
        ("ncp.+1.purine", 1),
        ("eiip.-20", 0.126),
        ("anf.+2", 2 / 23),
        ("nac.G", 10 / 41),
        ("tnc.ACG", 1 / 39),
        ("rckmer.AA", 28 / 40),
        ("cksnap.gap1.AG", 1 / 39),
        ("enac.+0.A", 0.4),
        ("pseeiip.AAA", 18 / 39 * 3 * 0.126),
    ],
)
def test_a_named_column_holds_its_value(column, value):
    table = fourmc.Encoder("+".join(ENCODINGS)).set_output(transform="pandas").transform([WINDOW])
    assert table[column].item() == pytest.approx(value)


def test_encoders_combine_in_a_pipeline():
    examples = planted_examples()
    model = make_pipeline(make_union(fourmc.Encoder("ncp"), fourmc.Encoder("dnc")), LogisticRegression())
    assert model.fit(decode(examples.windows), examples.labels).score(decode(examples.windows), examples.labels) > 0.9
