"""The `protolearn` command. Nothing heavy is imported until the arguments are known to be good."""

import gc
import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack

from ..runtime.errors import InputError
from .arguments import parser
from .imports import import_sklearn

_UNCOLLECTED = 1_000_000  # new objects between collections: more than the libraries bring


def run() -> None:
    """`main` as a process, where collecting the libraries' objects over and over is time lost."""
    gc.set_threshold(_UNCOLLECTED)
    code = main()
    gc.freeze()
    sys.exit(code)


def _carry_out(arguments: Namespace, words: list[str]) -> None:
    with ExitStack() as stack:
        fits_default_model = arguments.command == "fit" and arguments.model is None
        if fits_default_model:
            from .head_start import head_start

            stack.enter_context(head_start())
        only_reads = arguments.command == "inspect" and not arguments.target
        if not only_reads:
            import_sklearn(with_examples=bool(getattr(arguments, "example", None)))
        from . import commands

        getattr(commands, arguments.command)(arguments, words)


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 0, with 2 for a user's mistake, or with 130 if interrupted."""
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = parser().parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may have letters that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _carry_out(arguments, words)
    except BrokenPipeError:  # as in `| head`; the last flush must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError, MemoryError) as error:
        from .terminal import say

        message = str(error) or "out of memory; try --stream."  # a MemoryError may have no text
        say(f"protolearn: {message}")
        return 2
    except KeyboardInterrupt:
        print(
            "Interrupted. Earlier results are whole; --resume continues a long fit.",
            file=sys.stderr,
        )
        return 130
    return 0
