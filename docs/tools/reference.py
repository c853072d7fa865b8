"""A MkDocs hook that appends the commands' help and the API's docstrings to their pages."""

import argparse
import inspect
from typing import Any

import protolearn
from protolearn.cli.arguments import parser


def _commands() -> str:
    (commands,) = (a for a in parser()._actions if isinstance(a, argparse._SubParsersAction))
    return "".join(
        f"\n## {name}\n\n```text\n{sub.format_help()}```\n"
        for name, sub in commands.choices.items()
    )


def _entry(name: str, value: Any) -> str:
    owners = [
        kind
        for kind in getattr(value, "__mro__", [value])
        if kind.__module__.startswith("protolearn")
    ]
    text = "\n\n".join(inspect.cleandoc(kind.__doc__) for kind in owners if kind.__doc__)
    parameters = (
        []
        if isinstance(value, type) and issubclass(value, Exception)
        else inspect.signature(value).parameters.values()
    )
    signature = ", ".join(str(p.replace(annotation=p.empty)) for p in parameters)
    return f"\n### {name}\n\n`{name}({signature})`\n\n```text\n{text}\n```\n"


def _api() -> str:
    modules = [getattr(protolearn, name) for name in protolearn.__all__]
    parts = []
    for module in [protolearn, *filter(inspect.ismodule, modules)]:
        parts.append(f"\n## {module.__name__}\n")
        parts += [
            _entry(name, v) for name in module.__all__ if callable(v := getattr(module, name))
        ]
    return "".join(parts)


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    return markdown + {"commands.md": _commands, "api.md": _api}.get(page.file.src_uri, str)()
