"""Fails if the modules of any crate import one another in a circle, file by file or folder by folder.

A name that a parent only re-exports counts as imported from the module that defines it. Tests are left out.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]
Graph = dict[Module, set[Module]]

NOT_CODE = re.compile(
    r'//[^\n]*|r(#+)".*?"\1|\'\\?"\'|"(?:\\.|[^"\\])*"|#\[cfg\(test\)\]\nmod \w+ \{.*', re.DOTALL
)
USE = re.compile(r"^(?:pub(?:\([\w ]+\))? )?use ([^;]+);", re.MULTILINE)
INLINE = re.compile(r"(?<![\w$:])[a-z_]+(?:::\w+)+")


def paths(tree: str) -> Iterator[Module]:
    """Each path of a `use` tree such as `a::{b, c::{d, e}}`."""
    stems: list[Module] = [()]
    path: Module = ()
    for token in re.findall(r"\w+|[{},]", re.sub(r" as \w+", "", tree) + ","):
        if token == "{":
            stems.append(stems[-1] + path)
        elif token not in ",}":
            path += (token,)
            continue
        elif path:
            yield stems[-1] + path
        path = ()
        if token == "}":
            stems.pop()


class Crate:
    def __init__(self, source: Path) -> None:
        self.code: dict[Module, str] = {}
        for file in source.rglob("*.rs"):
            parts = file.relative_to(source).with_suffix("").parts
            if parts[-1] not in ("tests", "testing"):
                module = parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts
                self.code[module] = NOT_CODE.sub("", file.read_text(encoding="utf-8"))
        self.uses = {
            module: [path for tree in USE.findall(code) for path in paths(tree)]
            for module, code in self.code.items()
        }

    def definer(self, module: Module, path: Module) -> Module | None:
        """The module that defines what `path` names, or None if that is another crate."""
        if path[0] not in ("crate", "self", "super") and (*module, path[0]) not in self.code:
            return None
        for index, name in enumerate(path):
            if name in ("crate", "super", "self"):
                module = {"crate": (), "super": module[:-1], "self": module}[name]
            elif (*module, name) in self.code:
                module = (*module, name)
            else:
                imported = next((use for use in self.uses[module] if use[-1] == name), None)
                return self.definer(module, imported + path[index + 1 :]) if imported else module
        return module

    def imports(self) -> Graph:
        graph: Graph = {}
        for module, code in self.code.items():
            inline = [tuple(path.split("::")) for path in INLINE.findall(USE.sub("", code))]
            definers = (self.definer(module, path) for path in self.uses[module] + inline)
            graph[module] = {other for other in definers if other is not None and other != module}
        return graph


def by_folder(graph: Graph) -> Graph:
    folders: Graph = {}
    for module, imported in graph.items():
        folders.setdefault(module[:1], set()).update({other[:1] for other in imported} - {module[:1]})
    return folders


def circle(graph: Graph) -> list[Module]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def main() -> int:
    root = Path(__file__).resolve().parent.parent
    failed = False
    for source in sorted([*root.glob("crates/*/src"), *root.glob("loadtest/**/src")]):
        graph = Crate(source).imports()
        if found := circle(graph) or circle(by_folder(graph)):
            failed = True
            print(
                f"{source.relative_to(root)}: "
                + " imports ".join("::".join(it) or "the root" for it in found)
            )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
