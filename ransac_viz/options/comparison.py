"""What a comparison accepts."""

MAX_COMPARED = 4  # more panels cannot be read on a phone
METHOD = "method"
METHOD_LABELS = {
    "ransac": "RANSAC",
    "least-squares": "least squares",
    "huber": "Huber",
    "theil-sen": "Theil-Sen",
}
