"""The documented limits. Input that exceeds one is rejected before processing."""

MAX_POINTS = 5_000_000
MAX_FILE_BYTES = 500_000_000
MAX_TRIALS = 1_000_000
MAX_SAMPLED = 50_000_000  # sample size × max_trials, because the Run stores every subset
MAX_INSTANCES = 10
MAX_PIXELS = 1920 * 1080
MAX_SIDE = 1920
MAX_PHOTO_PIXELS = 250_000_000  # phone cameras reach 200 megapixels


def get_max_frames(pixels: tuple[int, int]) -> int:
    """Return the frame limit for a (width, height). All frames stay in memory until written."""
    return max(300, min(1000, 400_000_000 // (pixels[0] * pixels[1])))
