"""A MkDocs hook: the commands' help, the docstrings and the stored fields go on their pages."""

import argparse
import inspect
from typing import Any

import protolearn
from protolearn.cli.arguments import parser
from protolearn.store.kinds import AXES, KINDS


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


def _fields() -> str:
    axes = "; ".join(f"`{letter}` {meaning}" for letter, meaning in AXES.items())
    lines = [f"\n## Every class's fields\n\nAxes: {axes}. A question mark means optional.\n"]
    lines.append("| class | fields |\n|---|---|")
    for kind in KINDS.values():
        fields = (
            f"`{f.name}{'?' * f.is_optional}`" + f" ({f.axes})" * bool(f.axes) for f in kind.fields
        )
        lines.append(f"| `{kind.name}` | {', '.join(fields)} |")
    return "\n".join(lines).replace("(_", "(\\_") + "\n"


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    return (
        markdown
        + {"commands.md": _commands, "api.md": _api, "model-files.md": _fields}.get(
            page.file.src_uri, str
        )()
    )
