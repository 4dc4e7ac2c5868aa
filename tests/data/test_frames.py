from fewest.data.frames import select_columns


def test_choosing_no_column_keeps_the_rows(frame_type):
    assert select_columns(frame_type({"a": [1, 2, 3]}), []).shape == (3, 0)
