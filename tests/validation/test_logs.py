"""Logs are a stored format: every later release must read stored-log.csv as this one does."""

import json
from dataclasses import astuple
from pathlib import Path

import pandas as pd
import pytest

import ransac_viz as rv
from ransac_viz.io.tables.log import parse_log, read_log

STORED_LOG = Path(__file__).with_name("stored-log.csv")
POINTS = "x,y\n0,1\n1,3\n2,9\n3,7\n4,9\n5,-1\n6,13\n"
TRIALS = [((3, 17), 1.5, -2.25, 40, True), ((8, 9), None, None, 0, False)]
HEADER = "subset,slope,intercept,n_inliers,is_best\n"


def parse_trials(text, encoding="utf-8"):
    return [astuple(entry)[:5] for entry in parse_log(text.encode(encoding), "log.csv")]


def test_stored_log_parses_and_validates(cli):
    assert parse_trials(STORED_LOG.read_text()) == [
        ((0, 5), -0.4, 1, 2, True),
        ((1, 3), 2, 1, 5, True),
        ((2, 2), None, None, 0, False),
        ((4, 6), 2, 1, 4, False),
    ]
    Path("points.csv").write_text(POINTS)
    result = cli("check", "points.csv", STORED_LOG, "-t", 0.5, "--json", status=1)
    findings = json.loads(result.stdout)["findings"]
    assert [(each["kind"], each["trial"]) for each in findings] == [
        ("repeated_point", 2),
        ("disagreement", 3),
    ]
    assert "counts 4, but it should be 5" in findings[1]["message"]
    assert not Path("output").exists()


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "3 17,1.5,-2.25,40,1\n8 9,-nan,nan(ind),0,0\n",  # C
        HEADER + "3 17,1.5,-2.25,40,1,\n8 9,1.#INF00,-1.#IND00,-1,0,\n",
        HEADER + "3,17,1.5,-2.25,40,true\n8,9,Inf,-Inf,0,false\n",
        HEADER + "[3, 17],1.5,-2.25,40,True\n[8, 9],None,None,0,False\n",
        HEADER
        + '"(np.int64(3), np.int64(17))",[1.5],np.float64(-2.25),40,np.True_\n[ 8  9],,,0,False\n',
        HEADER + '"Int64[3, 17]",1.5,-2.25,40,true\n"[8, 9]",missing,NaN,0,false\n',  # Julia
        HEADER + "3.0 17.0,1.5e0,-2.25,40.0,1.0\n8.0 9.0,NaN,NaN,0.0,0.0\n",
        '"","subset","slope","intercept","n.inliers","is.best"\n'  # R
        '"1","c(3, 17)",1.5,-2.25,40,TRUE\n"2","8:9",NA,NA,0,FALSE\n',
        '"subset" "slope" "intercept" "n_inliers" "is_best"\n'
        '"1" "3 17" 1.5 -2.25 40 TRUE\n"2" "8 9" NaN Inf 0 FALSE\n',
        "subset_1,subset_2,slope,intercept,n_inliers,is_best\n"  # MATLAB
        "3,17,1.5,-2.25,40,1\n8,9,NaN,NaN,0,0\n",
        "# subset slope intercept n_inliers is_best\n3e0 1.7e1 1.5 -2.25 40 1\n8 9 nan nan 0 0\n",
        "My run\n\nTrial;Is Best;Subset;Slope;Intercept;N inliers\r\n"
        "1;TRUE;3 17;1,5;-2,25;40\r\n;;;;;\r\n2;FALSE;8 9;#DIV/0!;#DIV/0!;0\r\n",
        HEADER.replace(",", "\t") + "3,17\t1.5\t-2.25\t40\tT\n# skipped\n8,9\t\t\t0\tF\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_log_formats_of_other_languages_parse(text, encoding):
    assert parse_trials(text, encoding) == TRIALS


def test_only_the_subset_column_is_required():
    assert (
        parse_trials("subset\n3 17\n")
        == parse_trials("subset\n3,17\n")
        == [((3, 17), None, None, None, None)]
    )
    assert parse_trials("n_inliers,subset\n40,3 17\n") == [((3, 17), None, None, 40, None)]


def test_log_loads_from_workbook_and_dataframe(tmp_path):
    frame = pd.read_csv(STORED_LOG)
    frame.to_excel(tmp_path / "log.xlsx", index=False)
    for source in (frame, tmp_path / "log.xlsx"):
        assert [astuple(entry)[:5] for entry in read_log(source).entries] == parse_trials(
            STORED_LOG.read_text()
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column named subset"),
        ("0 1,2,1,5\n", "no column named subset"),
        (HEADER, "0 trials"),
        (HEADER + "0 1,2,1,5,1\n" + HEADER + "0 1,2,1,5,1\n", "several runs"),
        (HEADER + "0.5 1,2,1,5,1\n", "Line 2 .* as a subset"),
        (HEADER + "0 1,two,1,5,1\n", "'two' as slope"),
        (HEADER + "0 1,(2),1,5,1\n", "as slope"),
        (HEADER + "0 1,2,1,0.7,1\n", "n_inliers is 0.7"),
        (HEADER + "0 1,2,1,5,maybe\n", "as is_best"),
        (HEADER + "0 1,2,5,1,5,1\n", "more cells than the header"),
        ("subset,slope,slope\n0 1,2,2\n", "named slope"),
        ("subset\n0\n", "1 of the 2 indices"),
        ("subset\n0 1 2 3 4 5 6 6\n", "more indices than"),
        ("subset\n0 7\n", "from 0 to 7, but the data has 7 rows"),
    ],
)
def test_invalid_log_raises_input_error(text, message, tmp_path):
    (tmp_path / "points.csv").write_text(POINTS)
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(rv.InputError, match=message):
        rv.check(tmp_path / "points.csv", tmp_path / "log.csv", residual_threshold=1)


def test_check_command_reports_and_protects_its_input(cli):
    Path("points.csv").write_text(POINTS)
    valid_log = "subset,n_inliers\n0 5,2\n1 3,5\n4 6,5\n2 4,2\n"
    result = cli("check", "points.csv", "-", "-t", 0.5, "--no-motion", input=valid_log)
    assert result.stdout.startswith("No fault found in 4 trials on 7 points")
    assert "not checked: each trial’s line, the choice of the best" in result.stdout
    assert Path("output/check.gif").stat().st_size > 10_000
    assert "--residual-threshold" in cli("check", "points.csv", STORED_LOG, status=2).stderr
    Path("log.svg").write_text(valid_log)
    cli("check", "points.csv", "log.svg", "-t", 0.5, "-o", "log.svg", status=2)
    assert Path("log.svg").read_text() == valid_log
