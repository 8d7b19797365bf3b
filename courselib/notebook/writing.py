"""Notebooks as JSON, read and made without nbformat, which takes a second to import."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from courselib.files import digest

Node = dict[str, Any]


def nodes_in(data: bytes) -> list[Node]:
    """The cells of a notebook of the staff's, or of ours, with each one's text in one piece."""
    try:
        return [node | {"source": "".join(node["source"])} for node in json.loads(data)["cells"]]
    except (KeyError, TypeError) as error:
        raise ValueError("not a notebook") from error


def grade_id(node: Node) -> str:
    return node["metadata"].get("nbgrader", {}).get("grade_id", "")


def give_ids(nodes: Iterable[Node]) -> None:
    """A cell that has no id, or a copy's, gets one made from itself, and so the same each time."""
    taken = set()
    for node in nodes:
        id, basis = str(node.get("id", "")), grade_id(node) or "".join(node["source"])
        while id in taken or not re.fullmatch(r"[\w-]{1,64}", id, re.ASCII):
            id = digest(f"{id}{basis}".encode())[:8]
        node["id"] = id
        taken.add(id)


def cell_node(id: str, kind: str, source: str, metadata: Mapping[str, Any] | None = None) -> Node:
    node = {"id": id, "cell_type": kind, "metadata": dict(metadata or {}), "source": source}
    return node | {"execution_count": None, "outputs": []} if kind == "code" else node


def notebook_node(cells: Iterable[Node], metadata: Mapping[str, Any]) -> Node:
    return {"cells": list(cells), "metadata": dict(metadata), "nbformat": 4, "nbformat_minor": 5}


def notebook_bytes(cells: Iterable[Node], metadata: Mapping[str, Any]) -> bytes:
    return json.dumps(notebook_node(cells, metadata)).encode()
