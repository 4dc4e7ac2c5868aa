import json

import numpy as np
import pandas as pd

from fewest.io.stored import plain


def test_anything_in_a_result_becomes_valid_json():
    day = pd.Timestamp("2024-01-31")
    odd = {day: np.inf, ("a", 1): [np.float32("nan"), np.datetime64("2024-01-31", "ns")]}
    assert json.loads(json.dumps(plain(odd), allow_nan=False)) == {
        "2024-01-31 00:00:00": "inf",
        "('a', 1)": ["nan", "2024-01-31T00:00:00.000000000"],
    }
