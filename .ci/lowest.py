"""Print the lowest version that pyproject.toml allows of every package that users install."""

import tomllib
from pathlib import Path

DEVELOPER_EXTRAS = ("dev", "bench")

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
requirements = list(project["dependencies"])
for extra, extra_requirements in project["optional-dependencies"].items():
    if extra not in DEVELOPER_EXTRAS:
        requirements += extra_requirements
print("\n".join(requirement.replace(">=", "==", count=1) for requirement in requirements))
