"""Point cloud and array files: `formats` detects and parses them, and `read` builds a Dataset."""
