import codecs
import csv
import io

import numpy as np
import pytest

from ransac_viz.core.data import Dataset
from ransac_viz.export.labels import encode_labeled_csv
from ransac_viz.io.tables import Table, parse_table

EXTRA_COLUMNS = {"inlier": np.array([True, False]), "residual": np.array([-0.5, 12.0])}


def label_text(text, **options):
    return encode_labeled_csv(parse_table(text.encode(), "t.csv", **options), EXTRA_COLUMNS)


def decode_lines(content):
    return content.decode("utf-8-sig").splitlines()


def test_cells_are_preserved_and_skipped_rows_have_no_labels():
    content = label_text('Title\n\n名前,a,b\n"甲, 乙",1.50,-2\nshort,3\n\nc,4,"1,000.5"\n')
    assert content.startswith(codecs.BOM_UTF8)
    assert decode_lines(content) == [
        "名前,a,b,inlier,residual",
        '"甲, 乙",1.50,-2,TRUE,-0.5',
        "short,3,,,",
        'c,4,"1,000.5",FALSE,12',
    ]


def test_semicolons_and_decimal_commas_are_preserved():
    assert decode_lines(label_text("a;b\n1,5;-2,5\n3;4\n"))[1] == "1,5;-2,5;TRUE;-0,5"


def test_extra_cells_do_not_overlap_the_label_columns():
    assert decode_lines(label_text("a,b\n1,2\n7,7,7\n3,4\n"))[1:3] == ["1,2,,TRUE,-0.5", "7,7,7,,"]


def test_duplicate_column_names_get_a_suffix():
    content = label_text("Inlier,inlier_2\n1,2\n3,4\n")
    assert decode_lines(content)[0] == "Inlier,inlier_2,inlier_3,residual"


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\tx", "＝1"])
def test_formulas_are_escaped(cell):
    content = label_text(f'=a,b,note\n-1e-3,2,"{cell}"\n3,4,x\n', x=[1], y=2)
    header, first_row, _ = csv.reader(io.StringIO(content.decode("utf-8-sig")))
    assert (header[0], first_row[0], first_row[2]) == ("'=a", "-1e-3", "'" + cell)


def test_in_memory_data_is_labeled():
    data = Dataset(np.array([[1, 0.1], [2.5, -3]]), ("day", "v"), x_is_date=True)
    assert decode_lines(encode_labeled_csv(Table.from_dataset(data), EXTRA_COLUMNS)) == [
        "day,v,inlier,residual",
        "1970-01-02,0.1,TRUE,-0.5",
        "1970-01-03T12:00,-3.0,FALSE,12",
    ]
