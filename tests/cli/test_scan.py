import pytest

from tests.support.surveys import written


@pytest.fixture
def parts(folder, penguins):
    table = penguins.assign(fold=penguins.index % 4 + 1, used=penguins.index % 5 > 0)
    table.to_csv("whole.csv", index=False, sep=";", decimal=",")
    written(folder / "text", [table[:100], table[100:]], "csv", sep=";", decimal=",")
    written(folder / "parquet", [table[at : at + 30] for at in range(0, 344, 30)])


@pytest.mark.parametrize("data", ["parquet", "text/*.csv"])
@pytest.mark.parametrize(
    "options",
    [
        [
            "species ~ .",
            "--engine",
            "chaid",
            "--ordered",
            "island=Dream,Biscoe,Torgersen",
            "--factor",
            "year",
        ],
        ["sex ~ . - fold", "--seed", "1", "--prune", "1se"],
        ["body_mass ~ . - fold", "--xval", "fold", "--subset", "used"],
    ],
)
def test_a_scan_prints_what_the_whole_file_gives(data, options, parts, output):
    assert output("fit", data, *options, "--scan") == output("fit", "whole.csv", *options)


@pytest.mark.parametrize("data", ["parquet", "text"])
def test_names_are_matched_as_without_a_scan(data, parts, output):
    options = [
        "SEX ~ . - Fold",
        "--engine",
        "chaid",
        "--factor",
        "YEAR",
        "--freq",
        "Fold",
        "--max-depth",
        "1",
    ]
    assert output("fit", data, *options, "--scan") == output("fit", "whole.csv", *options)


def test_monitor(parts, output):
    output("fit", "whole.csv", "species ~ . - year", "--engine", "chaid", "--save", "model.json")
    whole = output("monitor", "model.json", "whole.csv", "--by", "year", "--baseline", "whole.csv")
    assert output("monitor", "model.json", "text", "--by", "year", "--baseline", "parquet", "--scan") == whole


def test_what_a_scan_refuses(parts, refusal):
    assert "not standard input" in refusal("fit", "-", "sex ~ .", "--scan")
    assert "No file matches" in refusal("fit", "text/*.tsv", "sex ~ .", "--scan")
    assert "leave out --scan" in refusal("fit", "text", "sex ~ .", "--scan", "--rows", "5")
    assert "--temp-dir is for --scan" in refusal("fit", "whole.csv", "sex ~ .", "--temp-dir", ".")
    assert "must be a folder" in refusal("fit", "text", "sex ~ .", "--scan", "--temp-dir", "absent")
