"""Add today's caption keys, fields and templates to released_captions.json. It removes none."""

from pathlib import Path

from ransac_viz.scene import style_keys

target = Path(style_keys.__file__).with_name(style_keys.RELEASED_CAPTIONS)
target.write_text(style_keys.serialize_specs(), "utf-8")
