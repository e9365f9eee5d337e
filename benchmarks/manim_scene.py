"""A RANSAC scene in Manim, for speed.py: python manim_scene.py RUN.npz N_FRAMES OUT.gif.

It needs only Manim, and no LaTeX. It prints the seconds from the end of its imports.
"""

import sys
import tempfile
import time
from pathlib import Path

import manim as mn
import numpy as np

SIZE, FRAME_RATE = (800, 500), 10
STEPS_PER_TRIAL, FRAMES_PER_STEP = 3, 5
OUTLIER, INLIER, TRIAL, BEST = "#777777", "#0069a8", "#c85200", "#008561"


class RansacScene(mn.Scene):
    """For each trial: ring the sample, draw its line, then show the band and color the inliers."""

    def __init__(self, record: dict[str, np.ndarray], n_frames: int) -> None:
        super().__init__()
        self.record, self.n_frames = record, n_frames

    def construct(self) -> None:
        points, threshold = self.record["points"], float(self.record["threshold"])
        low, high = np.floor(points.min(axis=0)), np.ceil(points.max(axis=0))
        axes = mn.Axes(
            *([*limits, 2] for limits in zip(low, high, strict=True)),
            x_length=11,
            y_length=6,
            tips=False,
            axis_config={"color": mn.BLACK},
        ).shift(mn.DOWN / 2)
        dots = mn.VGroup(*(mn.Dot(axes.c2p(*point), 0.06, color=OUTLIER) for point in points))
        self.add(axes, dots)
        x_limits, best, best_count = np.array([low[0], high[0]]), mn.VGroup(), 0

        step_count = self.n_frames // (STEPS_PER_TRIAL * FRAMES_PER_STEP) * STEPS_PER_TRIAL
        frame_counts = np.array(
            [len(each) for each in np.array_split(range(self.n_frames), step_count)]
        )
        # Manim rounds a duration up to whole frames.
        for index, seconds in enumerate((frame_counts.reshape(-1, 3) - 0.01) / FRAME_RATE):
            subset = self.record["subsets"][index]
            slope, intercept = np.polyfit(*points[subset].T, 1)
            is_inlier = np.abs(points[:, 1] - slope * points[:, 0] - intercept) <= threshold
            center, upper, lower = (
                [axes.c2p(x, slope * x + intercept + offset) for x in x_limits]
                for offset in (0, threshold, -threshold)
            )
            rings = mn.VGroup(*(mn.Circle(0.18, TRIAL).move_to(dots[each]) for each in subset))
            line = mn.Line(*center, color=TRIAL)
            band = mn.Polygon(*upper, *lower[::-1], color=INLIER, fill_opacity=0.15, stroke_width=0)
            voters = mn.VGroup(*(dots[each] for each in np.flatnonzero(is_inlier)))
            steps = {
                "RANSAC picks 2 points at random.": [mn.Create(rings)],
                "Draw a line through them.": [mn.Create(line)],
                f"{is_inlier.sum()} points vote for it.": [
                    mn.FadeIn(band),
                    voters.animate.set_color(INLIER),
                ],
            }
            for (text, animations), run_time in zip(steps.items(), seconds, strict=True):
                caption = mn.Text(text, color=mn.BLACK, font_size=36).to_edge(mn.UP)
                self.add(caption)
                self.play(*animations, run_time=run_time)
                self.remove(caption)
            self.remove(rings, line, band, voters)
            self.add(dots.set_color(OUTLIER))
            if is_inlier.sum() > best_count:
                self.remove(best)
                best, best_count = line.set_color(BEST), is_inlier.sum()
                self.add(best)


def main() -> None:
    record_path, n_frames, output_path = sys.argv[1:]
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as directory:
        settings = {
            "pixel_width": SIZE[0],
            "pixel_height": SIZE[1],
            "frame_width": 8 * SIZE[0] / SIZE[1],
            "frame_rate": FRAME_RATE,
            "format": "gif",
            "background_color": mn.WHITE,
            "media_dir": directory,
            "disable_caching": True,  # hashing only slows a first render
            "progress_bar": "none",
            "verbosity": "ERROR",
        }
        with mn.tempconfig(settings):
            RansacScene(dict(np.load(record_path)), int(n_frames)).render()
        (gif,) = Path(directory).rglob("*.gif")
        Path(output_path).write_bytes(gif.read_bytes())
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
