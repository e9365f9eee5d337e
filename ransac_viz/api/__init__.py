"""The public Python functions and classes. `ransac_viz` exports them.

Each function lists its options as keywords, and passes `locals()` to the option dataclasses, which
select and validate their own fields. None means "not specified".
"""
