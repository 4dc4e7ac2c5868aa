"""ARFF files."""

import pytest

from fewest.core.errors import InputError


def test_arff(load):
    header = (
        "% made up\n@RELATION r\n@attribute 'air temp' REAL\n@attribute grade {1,2}\n"
        "@attribute note string\n@data\n"
    )
    table = load(header + "1.5, 2, 'it\\'s, ok'\n?,1,\"?\"\n{2 x}\n", "t.arff")
    assert table.frame.rows() == [(1.5, "2", "it's, ok"), (None, "1", "?"), (0, "1", "x")]
    assert table.types == {"air temp": "number", "grade": "text", "note": "text"}
    with pytest.raises(InputError, match="line 7 has 2"):
        load(header + "1,2\n", "t.arff")
