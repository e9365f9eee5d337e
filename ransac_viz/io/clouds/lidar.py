"""Read a lidar scan that has no header: KITTI's or nuScenes' records of float32."""

import numpy as np

from ransac_viz.io.clouds.records import Array, PointCloud
from ransac_viz.io.clouds.validation import FormatError, check_point_count

LAYOUTS = {4: "KITTI's x, y, z and intensity", 5: "nuScenes' x, y, z, intensity and ring"}
CANDIDATE_LENGTHS = range(2, 13)  # values per record
SAMPLE_VALUE_COUNT = 100_000
BIN_COUNT = 8
MIN_INFORMATION = 0.05  # nats
# A multiple of the record length scores slightly higher if the beams alternate.
MIN_INFORMATION_RATIO = 0.75
# Other number types, read as float32, have exponents outside this range.
MIN_MAGNITUDE, MAX_MAGNITUDE = 1e-30, 1e8


@np.errstate(invalid="ignore")  # other number types include signaling NaNs
def read_lidar_scan(content: bytes) -> PointCloud:
    values = np.frombuffer(content, "<f4", len(content) // 4)
    length = _estimate_record_length(values[:SAMPLE_VALUE_COUNT])
    if length not in LAYOUTS:
        raise _build_layout_error(f"its records seem to have {length * 4} bytes" if length else "")
    if len(content) % (4 * length):
        raise _build_layout_error(f"its size is not a multiple of {4 * length} bytes")
    records = values.reshape(-1, length)
    check_point_count(len(records))
    magnitudes = np.abs(records[:, :3])
    is_out_of_range = (magnitudes < MIN_MAGNITUDE) | (magnitudes > MAX_MAGNITUDE)
    if (is_out_of_range & (magnitudes > 0) & np.isfinite(magnitudes)).any():
        raise _build_layout_error("its coordinates are not little-endian float32")
    if (records[:, 3] < 0).any():
        raise _build_layout_error("its fourth value is negative, so it is not an intensity")
    note = f"Read each record of {length} float32 values as {LAYOUTS[length]}."
    return PointCloud(records[:, :3], notes=(note,))


def _estimate_record_length(values: Array) -> int | None:
    """Return the shortest period at which a value's index predicts its quantile, if there is one.

    The file size alone is no evidence: that of 4 records of 3 values also fits 3 records of 4.
    """
    values = np.nan_to_num(values).astype(np.float64)
    if len(values) < max(CANDIDATE_LENGTHS):
        return None
    edges = np.quantile(values, np.arange(1, BIN_COUNT) / BIN_COUNT)
    bins = np.searchsorted(edges, values)
    scores = {length: _compute_information(bins, length) for length in CANDIDATE_LENGTHS}
    min_score = max(MIN_INFORMATION, MIN_INFORMATION_RATIO * max(scores.values()))
    return next((length for length, score in scores.items() if score >= min_score), None)


def _compute_information(bins: Array, length: int) -> float:
    """Return the mutual information of `bins` and the index modulo `length`, less its bias."""
    cells = np.arange(len(bins)) % length * BIN_COUNT + bins
    joint = np.bincount(cells, minlength=length * BIN_COUNT).reshape(length, -1) / len(bins)
    independent, is_occupied = np.outer(joint.sum(axis=1), joint.sum(axis=0)), joint > 0
    information = joint[is_occupied] @ np.log(joint[is_occupied] / independent[is_occupied])
    return float(information - (length - 1) * (BIN_COUNT - 1) / (2 * len(bins)))


def _build_layout_error(cause: str) -> FormatError:
    return FormatError(
        cause or "its values have no record structure",
        f"A .bin file must hold {LAYOUTS[4]} as float32. Convert another layout to NPY, as in "
        "`np.save('scan.npy', np.fromfile(FILE, DTYPE).reshape(-1, VALUES_PER_POINT)[:, :3])`.",
    )
