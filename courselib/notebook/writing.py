"""Notebooks as JSON, made without nbformat, which takes a second to import."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

Node = dict[str, Any]


def cell_node(id: str, kind: str, source: str, metadata: Mapping[str, Any] | None = None) -> Node:
    node = {"id": id, "cell_type": kind, "metadata": dict(metadata or {}), "source": source}
    return node | {"execution_count": None, "outputs": []} if kind == "code" else node


def notebook_node(cells: Iterable[Node], metadata: Mapping[str, Any]) -> Node:
    return {"cells": list(cells), "metadata": dict(metadata), "nbformat": 4, "nbformat_minor": 5}


def notebook_bytes(cells: Iterable[Node], metadata: Mapping[str, Any]) -> bytes:
    return json.dumps(notebook_node(cells, metadata)).encode()
