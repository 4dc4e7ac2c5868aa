import pytest

import fewest


@pytest.mark.parametrize(("year", "kept"), [(2024, [1001, 1002]), (2999, [1000, 1000])])
def test_nanoseconds_are_kept_in_the_years_that_can_hold_them(tmp_path, year, kept):
    path = tmp_path / "times.csv"
    path.write_text("at\n" + "".join(f"{year}-01-01 10:00:00.00000100{i}\n" for i in "12"))
    times = fewest.read_table(path)["at"].dt
    assert (times.year().to_list(), times.nanosecond().to_list()) == ([year] * 2, kept)
