from fewest.cli import main


def test_a_job_names_options_as_the_command_does_and_columns_as_they_are(tmp_path, capsys):
    (path := tmp_path / "t.csv").write_text("a,y\n1,0\n2,1\n")
    assert main(["exact", str(path), "--target", "y", "--max-errors", "1.5"]) == 1
    assert "Error: --max-errors is 1.5" in capsys.readouterr().err
    assert main(["exact", str(path), "--target", "max_size"]) == 1
    assert "'max_size'" in capsys.readouterr().err
