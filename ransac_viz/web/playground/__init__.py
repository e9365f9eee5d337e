"""A page for live demos. The page holds the state, and `handler` fits and lays it out.

Three transports connect the two: HTTP (`server`), a Pyodide worker (`site`) and a notebook's
kernel (`web.widget`).
"""
