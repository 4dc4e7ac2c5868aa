import numpy as np
import pytest

import fewest
from fewest.datasets import make_boolean_function, make_vertex_cover

FIGURE_1 = ["AB", "BC", "CD", "DE", "EF", "AC", "CE", "AE", "BD", "CF"]
FIGURE_2 = "000000 110000 011000 001100 000110 000011 101000 001010 100010 010100 001001"


def test_the_papers_graph_becomes_its_table():
    edges = [["ABCDEF".index(vertex) for vertex in edge] for edge in FIGURE_1]
    X, y = make_vertex_cover(edges)
    assert " ".join("".join(map(str, row)) for row in X) == FIGURE_2
    assert y.tolist() == [0] + [1] * 10
    covers = {"".join("ABCDEF"[j] for j in columns) for columns in fewest.smallest_sets(X, y)}
    assert covers == {"BCE"}


@pytest.mark.parametrize("seed", range(10))
def test_a_boolean_function_depends_on_just_its_relevant_columns(seed):
    X, y, relevant = make_boolean_function(500, 12, seed % 4 + 1, random_state=seed)
    assert list(fewest.smallest_sets(X, y)) == [relevant]


def test_bad_graphs_are_refused():
    with pytest.raises(fewest.InputError, match="n_vertices from 4"):
        make_vertex_cover([(0, 3)], 2)
    with pytest.raises(fewest.InputError, match="pairs"):
        make_vertex_cover(np.ones((2, 3), dtype=int))
