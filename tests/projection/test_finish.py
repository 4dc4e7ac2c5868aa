import pickle
from dataclasses import dataclass

import numpy as np
import pytest

from benchmarks.suites import projection as suite
from fewest.core.run import Run
from fewest.data.splits import make_splits
from fewest.data.target import Target
from fewest.projection.columns import RawBlock
from fewest.projection.fit import finish_projection, fit_projection
from fewest.projection.problem import ProjectionProblem, sample_size
from fewest.projection.run import ProjectOptions, run_project


@dataclass
class FarBlocks:
    """Tasks and answers travel as pickles, as they would to a cluster."""

    blocks: list
    n_rows: int
    largest_message: int = 0

    def map(self, task):
        sent = pickle.dumps(task)
        answers = [pickle.dumps(pickle.loads(sent)(block)) for block in self.blocks]
        self.largest_message = max(self.largest_message, len(sent), *map(len, answers))
        return [pickle.loads(answer) for answer in answers]


@pytest.fixture(scope="module")
def started():
    X, y, truth = suite.draw(suite.product, 30_000, 8, 5)
    raw, target = RawBlock(X, y[None]), Target(y[:1000])
    problem = ProjectionProblem(
        raw.take(slice(1000)),
        (target,),
        make_splits(target, np.arange(len(target.values)), 2, 0),
        np.arange(1000),
        ProjectOptions(),
        np.zeros(8, bool),
    )
    return raw, fit_projection(problem, Run()), truth


def finished(raw, projection, n_blocks):
    blocks = FarBlocks(
        [raw.take(rows) for rows in np.array_split(np.arange(30_000), n_blocks)], 30_000
    )
    return finish_projection(projection, blocks, Run()).components, blocks


def test_all_the_rows_sharpen_a_fit_made_on_a_sample(started):
    raw, projection, truth = started
    components, blocks = finished(raw, projection, 7)
    assert (
        suite.subspace_error(truth, components)
        < suite.subspace_error(truth, projection.components) / 3
    )
    assert blocks.largest_message < 60_000  # No rows travel.


def test_the_cut_into_blocks_does_not_matter(started):
    raw, projection, _ = started
    np.testing.assert_allclose(
        finished(raw, projection, 1)[0], finished(raw, projection, 9)[0], atol=1e-7
    )


def test_a_large_table_in_memory_takes_the_same_path():
    X, y, truth = suite.draw(suite.square, 100_000, 5, 5)
    result = run_project(X, y, ProjectOptions(n_jobs=2))
    assert (result.rows, result.rows_searched) == (100_000, 10_000)
    assert suite.subspace_error(truth, result.components) < 0.005
    assert "then refitted" in result.notes[-1]


def test_the_sample_grows_for_a_rare_class():
    y = (np.arange(1_000_000) % 400 == 0).astype(np.int64)
    assert sample_size([Target(y, (0, 1))], 10) * y.mean() > 150


def test_the_sample_does_not_chase_the_rarest_of_many_classes():
    y = np.maximum(np.arange(300_000) - 299_850, 0)
    assert sample_size([Target(y, tuple(range(150)))], 10) < 30_000
