"""A request of the page and its reply, independent of the transport."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from ransac_viz.options.ransac import RansacOptions
from ransac_viz.options.render import RenderOptions
from ransac_viz.web.playground.state import PageState, parse_state

RENDER_OPTION_NAMES = ("lang", "theme", "panel", "size")


@dataclass(frozen=True, eq=False)
class PageRequest:
    query: Mapping[str, str]
    body: bytes
    initial_settings: RansacOptions

    @cached_property
    def options(self) -> RenderOptions:
        return RenderOptions.from_mapping({key: self.query.get(key) for key in RENDER_OPTION_NAMES})

    @cached_property
    def state(self) -> PageState:
        return parse_state(self.body, self.initial_settings)


class Reply(NamedTuple):
    content: bytes
    media_type: str
    status: int = 200

    @classmethod
    def from_json(cls, value: object, status: int = 200) -> Self:
        return cls(json.dumps(value, separators=(",", ":")).encode(), "application/json", status)


type Route = Callable[[PageRequest], Reply]
