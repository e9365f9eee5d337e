"""Every option, with its default, check and help. Imports no NumPy, so that --help is fast.

An option is one `declare_option(...)` field of `LoadOptions`, `RansacOptions` or `RenderOptions`.
`groups.py` lists the commands that get its flag. The functions in `api/` list it as a keyword,
and tests/api/test_signatures.py compares their signatures with the declarations.
"""
