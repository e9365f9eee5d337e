"""MP4, through PyAV."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import av
import numpy as np

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.export.files import translate_write_errors

FRAME_RATE = 25
GOP_SECONDS = 2  # a player can seek only to the start of a group of pictures
BT601 = 6  # the color matrix of the conversion; without the tag, players guess from the size


def encode_mp4(sequence: FrameSequence, shade_count: int) -> bytes:
    """A lower `shade_count` selects a coarser quantizer."""
    width, height = sequence.options.pixels
    padding = (0, height % 2), (0, width % 2), (0, 0)
    crf = max(18, 38 - 3 * shade_count)
    # "faststart" moves the index to the front, so that playback can start during the download.
    # It reopens the file by name, so a buffer will not do.
    with translate_write_errors(gettempdir()), TemporaryDirectory() as directory:
        path = Path(directory, "video.mp4")
        with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
            stream = container.add_stream("libx264", rate=FRAME_RATE)
            codec = stream.codec_context
            codec.options = {"crf": str(crf), "preset": "veryfast", "bf": "0"}
            codec.gop_size = GOP_SECONDS * FRAME_RATE
            codec.width, codec.height = _round_up_to_even(width, height)
            codec.pix_fmt, codec.colorspace = "yuv420p", BT601

            ranges = _compute_timestamps(sequence.frame_durations)
            for pixels, timestamps in zip(sequence.render_frames(), ranges, strict=True):
                padded = np.pad(pixels, padding, mode="edge")
                frame = av.VideoFrame.from_ndarray(padded, "rgba").reformat(format="yuv420p")
                for timestamp in timestamps:
                    frame.pts = timestamp
                    container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        return path.read_bytes()


def measure_video(sequence: FrameSequence) -> tuple[int, float, tuple[int, int]]:
    """Return the frame count, the seconds and the pixel size of the MP4."""
    frame_count = _compute_timestamps(sequence.frame_durations)[-1].stop
    return frame_count, frame_count / FRAME_RATE, _round_up_to_even(*sequence.options.pixels)


def _round_up_to_even(width: int, height: int) -> tuple[int, int]:
    """H.264 with 4:2:0 chroma requires even sides."""
    return width + width % 2, height + height % 2


def _compute_timestamps(durations: Sequence[int]) -> list[range]:
    """Return the video frames of each duration. End times are rounded, so no error accumulates."""
    ends = [(end_ms * FRAME_RATE + 500) // 1000 for end_ms in accumulate(durations)]
    return [range(start, end) for start, end in pairwise([0, *ends])]
