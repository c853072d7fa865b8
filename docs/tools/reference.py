"""A MkDocs hook: the commands' help, the stored fields, and a page for each public class."""

import argparse
import inspect
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from protolearn.cli.arguments import parser
from protolearn.store.catalogue import KINDS
from protolearn.store.fields import Field

MODULES = (
    "",
    ".distances",
    ".kernels",
    ".maps",
    ".dynamics",
    ".insight",
    ".plot",
    ".studies",
    ".report",
)


def _commands() -> str:
    (commands,) = (a for a in parser()._actions if isinstance(a, argparse._SubParsersAction))
    return "".join(
        f"\n## {name}\n\n```text\n{sub.format_help()}```\n"
        for name, sub in commands.choices.items()
    )


def _public() -> Iterator[tuple[ModuleType, dict[str, str], dict[str, str]]]:
    """Each module, with where its classes and its functions are defined."""
    seen = set()
    for module in (import_module(f"protolearn{name}") for name in MODULES):
        classes, functions = {}, {}
        for name in module.__all__:
            value = getattr(module, name)
            if (inspect.isclass(value) or inspect.isfunction(value)) and value not in seen:
                seen.add(value)
                found = classes if inspect.isclass(value) else functions
                found[name] = f"{value.__module__}.{value.__name__}"
        yield module, classes, functions


def _api() -> str:
    lines = []
    for module, classes, functions in _public():
        links = [f"[{name}](api/{module.__name__}.{name}.md)" for name in classes]
        links += [f"[its functions](api/{module.__name__}.md)"] * bool(functions)
        lines.append(f"\n## {module.__name__}\n\n{', '.join(links)}\n")
    return "".join(lines)


def _field(field: Field) -> str:
    axes = " × ".join(str(getattr(axis, "value", axis)) for axis in field.shape)
    return f"`{field.name}{'?' * field.is_optional}`" + f" ({axes})" * bool(axes)


def _fields() -> str:
    lines = ["\n## Every class's fields\n\nA question mark means that a field is optional.\n"]
    lines.append("| class | fields |\n|---|---|")
    lines += [f"| `{k.name}` | {', '.join(map(_field, k.fields))} |" for k in KINDS.values()]
    return "\n".join(lines) + "\n"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """The pages that mkdocstrings fills."""
    for module, classes, functions in _public():
        pages = {f"{module.__name__}.{name}": [home] for name, home in classes.items()}
        pages |= {module.__name__: list(functions.values())} if functions else {}
        for title, homes in pages.items():
            content = "\n\n".join([f"# {title}", *(f"::: {home}" for home in homes)])
            files.append(File.generated(config, f"api/{title}.md", content=content))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    added = {"commands.md": _commands, "api.md": _api, "model-files.md": _fields}
    return markdown + added.get(page.file.src_uri, str)()
