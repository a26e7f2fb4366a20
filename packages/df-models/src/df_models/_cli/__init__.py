"""The `dforest` command. Each subcommand is a module with a `run`, imported only when called."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from io import TextIOWrapper

from df_models._cli.arguments import build_parser

log = logging.getLogger("df_models")

FAILED = 1
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run `dforest` with these arguments, by default the process's own; return its exit code."""
    args = build_parser().parse_args(argv)
    if isinstance(sys.stdout, TextIOWrapper):  # a label may be beyond the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _notes_on_stderr(quiet=args.quiet):
            import_module(f"{__name__}.{args.command}").run(args)
            sys.stdout.flush()
    except BrokenPipeError:
        # As in `dforest predict ... | head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (ValueError, OSError, MemoryError) as error:
        print(f"dforest: error: {_explained(error)}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        print("\ndforest: interrupted.", file=sys.stderr)
        return INTERRUPTED
    return 0


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error) or type(error).__name__


@contextmanager
def _notes_on_stderr(*, quiet: bool) -> Iterator[None]:
    """Print the log and the library's warnings as plain lines, without source code."""
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            say_once = cache(log.warning)  # every fold of a comparison raises the same ones
            warnings.showwarning = lambda message, *_: say_once(str(message))
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
