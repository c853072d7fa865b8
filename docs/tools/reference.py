"""A MkDocs hook: the commands' help, the docstrings and the stored fields go on their pages."""

import argparse
import inspect
from typing import Any

import protolearn
from protolearn.cli.arguments import parser
from protolearn.store.catalogue import KINDS
from protolearn.store.fields import Field


def _commands() -> str:
    (commands,) = (a for a in parser()._actions if isinstance(a, argparse._SubParsersAction))
    return "".join(
        f"\n## {name}\n\n```text\n{sub.format_help()}```\n"
        for name, sub in commands.choices.items()
    )


def _entry(name: str, value: Any) -> str:
    text = inspect.cleandoc(value.__doc__ or "")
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


def _field(field: Field) -> str:
    axes = " × ".join(str(getattr(axis, "value", axis)) for axis in field.shape)
    return f"`{field.name}{'?' * field.is_optional}`" + f" ({axes})" * bool(axes)


def _fields() -> str:
    lines = ["\n## Every class's fields\n\nA question mark means that a field is optional.\n"]
    lines.append("| class | fields |\n|---|---|")
    lines += [f"| `{k.name}` | {', '.join(map(_field, k.fields))} |" for k in KINDS.values()]
    return "\n".join(lines) + "\n"


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    return (
        markdown
        + {"commands.md": _commands, "api.md": _api, "model-files.md": _fields}.get(
            page.file.src_uri, str
        )()
    )
