#!/usr/bin/env python3
"""Fails on an include that points up a layer, and on a circle of includes.

A module is NAME.c with NAME.h. The argument, if any, is the tree to check.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each folder, and the ones below it. It may include from itself, those, and whatever they may.
LAYERS: dict[str, list[str]] = {
    "sdk/puzzled": [],
    "lib": ["sdk/puzzled"],
    "plugins/common": ["lib"],
    "plugins/jetpack": ["plugins/common"],
    "plugins/lightsoff": ["plugins/common"],
    "sdk": ["plugins/common"],
    "worker": ["lib"],
    "daemon/jobs": ["lib"],
    "daemon/connections": ["daemon/jobs"],
    "daemon/pool": ["daemon/jobs"],
    "daemon/net": ["daemon/connections"],
    "daemon/store": ["daemon/connections", "daemon/pool"],
    "daemon/registry": ["daemon/pool"],
    "daemon/server": ["daemon/net", "daemon/store", "daemon/registry"],
    "daemon": ["daemon/server"],
    "clients/c": ["lib"],
    "clients/cli": ["clients/c"],
}

# Where a header is looked for, after the folders that hold the including file.
SEARCH_PATH = ["lib", "sdk", "plugins", "daemon", "worker", "clients/c/include", "clients", "."]

INCLUDE = re.compile(r'^#\s*include (?:"([^"]+)"|<(puzzled/[^>]+)>)', re.MULTILINE)


def layer_of(path: Path) -> str:
    return next((str(folder) for folder in path.parents if str(folder) in LAYERS), "no layer")


def reaches(upper: str, lower: str) -> bool:
    return upper == lower or any(reaches(below, lower) for below in LAYERS.get(upper, []))


def includes(root: Path) -> Iterator[tuple[Path, Path]]:
    """Each source file with each of the tree's headers that it includes."""
    for top in sorted({Path(layer).parts[0] for layer in LAYERS}):
        for found in sorted((root / top).rglob("*.[ch]")):
            source = found.relative_to(root)
            for quoted, public in INCLUDE.findall(found.read_text()):
                places = (root / folder / (quoted or public)
                          for folder in [*map(str, source.parents), *SEARCH_PATH])
                if header := next(filter(Path.is_file, places), None):
                    yield source, header.resolve().relative_to(root)


def faults(root: Path) -> Iterator[str]:
    modules: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for source, header in includes(root):
        if not reaches(layer_of(source), layer_of(header)):
            yield f"{source} includes {header}, which is not in a layer below {layer_of(source)}"
        if source.with_suffix("") != header.with_suffix(""):
            modules.add(str(source.with_suffix("")), str(header.with_suffix("")))
    try:
        modules.prepare()
    except graphlib.CycleError as circle:
        yield "a circle of includes: " + " -> ".join(reversed(circle.args[1]))


if __name__ == "__main__":
    tree = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]
    sys.exit("\n".join(faults(tree.resolve())) or 0)
