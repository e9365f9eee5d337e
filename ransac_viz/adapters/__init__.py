"""Replays of the RANSAC runs of other libraries."""
