"""A column's name and its unit, from a header such as "length (mm)"."""

import re

from ransac_viz.core.data import Dataset
from ransac_viz.core.space import Space

HEADER = re.compile(r"(.*?\S)\s*[(\[（［]\s*([^()\[\]（）［］]+?)\s*[)\]）］]\s*")
SUFFIX = re.compile(r"(.+)_([kcmµμn]?m|k?g|mg|m?s|min|k?Hz|k?N|m?[VA]|k?W|k?Pa|px|deg|kWh|ppm)")


def split_unit(header: str) -> tuple[str, str]:
    """Return the name and the unit, which may be empty."""
    match = HEADER.fullmatch(header) or SUFFIX.fullmatch(header)
    # In "log(price)" the parentheses hold an argument.
    if not match or re.search(
        r"\b(log\d*|ln|exp|sqrt|abs|sin|cos|tan|[a-z])\($", header[: match.start(2)]
    ):
        return header, ""
    return match[1], match[2]


def get_residual_unit(data: Dataset, space: Space) -> str:
    """Return the unit that the columns of a residual share, or an empty string."""
    units = {split_unit(header)[1] for header in data.columns[space.residual_columns]}
    return units.pop() if len(units) == 1 else ""
