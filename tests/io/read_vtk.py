"""Prints what meshio finds in a VTU file, or an XML parser in a PVD or PVTU file, as JSON."""

import json
import sys
from typing import Any
from xml.etree import ElementTree

import meshio


def read(path: str) -> Any:
    if path.endswith(".pvd"):
        return [step.attrib for step in ElementTree.parse(path).iterfind("Collection/DataSet")]
    if path.endswith(".pvtu"):
        grid = ElementTree.parse(path).find("PUnstructuredGrid")
        assert grid is not None
        return {
            "arrays": {array.get("Name"): array.attrib for array in grid.iter("PDataArray")},
            "pieces": [read(piece.attrib["Source"]) for piece in grid.iterfind("Piece")],
        }
    mesh = meshio.read(path)
    return {
        "points": mesh.points.tolist(),
        "cells": [[block.type, nodes] for block in mesh.cells for nodes in block.data.tolist()],
        "point_data": {name: values.tolist() for name, values in mesh.point_data.items()},
        "cell_data": {
            name: [value for block in blocks for value in block.tolist()] for name, blocks in mesh.cell_data.items()
        },
    }


if __name__ == "__main__":
    json.dump([read(path) for path in sys.argv[1:]], sys.stdout)
