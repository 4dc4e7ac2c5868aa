import json
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

from fewest.cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def fewest(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder. The first argument is split at spaces."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def noisy(tmp_path):
    """noisy.csv, in which y is whether b + d is positive."""
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(400, 5)).round(4), schema=list("abcde")).with_columns(
        colour=pl.Series(rng.choice(["red", "green"], 400)),
        y=pl.when(pl.col("b") + pl.col("d") > 0).then(pl.lit("up")).otherwise(pl.lit("down")),
    )
    frame.write_csv(tmp_path / "noisy.csv")
    return frame


@pytest.fixture
def logic(tmp_path):
    """logic.csv, in which y is a xor b, a2 copies a, and p and q together give b."""
    bits = np.random.default_rng(0).integers(0, 2, (200, 4))
    frame = pl.DataFrame(bits, schema=["a", "b", "p", "z"]).with_columns(
        a2=pl.col("a"), q=pl.col("p") ^ pl.col("b"), y=pl.col("a") ^ pl.col("b")
    )
    frame.write_csv(tmp_path / "logic.csv")
    return frame
