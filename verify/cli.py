"""The `verify` command: finds the subcommand, and turns errors into messages and exit codes."""

import io
import os
import signal
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import click

from verify.interpreter import collect_rarely
from verify.siblings import check_siblings

COMMANDS = (
    "claim", "all", "check", "recheck", "list", "show", "report", "expand", "iterate", "fit",
    "phase", "kernel", "spectrum", "predict", "sweep", "frequencies",
)  # fmt: skip

# As a shell reports a program that SIGINT or SIGPIPE has ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class Commands(click.Group):
    """Loads `verify.commands.NAME.command` on demand. Those modules import nothing heavy until they run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"verify.commands.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        from derivations.common.errors import suggestion

        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            remedy = (
                f" Write: verify check {args[0]}"
                if args[0].lower().endswith(".toml")
                else suggestion(args[0], COMMANDS)
            )
            ctx.fail(f"there is no command '{args[0]}'.{remedy}")
        return super().resolve_command(ctx, args)

    def main(self, *arguments: Any, **options: Any) -> Any:
        """Python, click and rich exit 1 on any failure. Here that means a refuted claim, so each gets another code."""
        try:
            check_siblings()
        except ImportError as error:
            _leave(2, f"error: {error}")
        collect_rarely()
        options["standalone_mode"] = False
        try:
            code: int | None = super().main(*arguments, **options)
        except SystemExit as stop:
            # Commands exit through click's context, which returns here. This is click or rich at a closed pipe.
            if stop.code != 1:
                raise
            _leave(_PIPE_CLOSED, "")
        except click.ClickException as error:
            with suppress(OSError):
                error.show()
            _leave(2, "")
        except click.Abort:
            _leave(_INTERRUPTED, "interrupted")
        except Exception as error:
            _leave(*_failure(error))
        _leave(code or 0, "")

    def invoke(self, ctx: click.Context) -> Any:
        if threading.current_thread() is threading.main_thread():
            # `timeout` and batch systems stop a job by SIGTERM, which should tidy up as Ctrl-C does.
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            ctx.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
        _buffer_stdout()
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            _leave(_INTERRUPTED, "interrupted")
        except EOFError as error:  # click would take it for a key press
            _leave(*_failure(error))


def _buffer_stdout() -> None:
    """Under PYTHONUNBUFFERED, Python silently drops the rest of a write that a full disk or a closed pipe cut short."""
    stream = sys.__stdout__
    if stream and stream is sys.stdout and isinstance(stream.buffer, io.FileIO):
        own = io.BufferedWriter(io.FileIO(stream.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(own, stream.encoding, line_buffering=True)


def _failure(error: Exception) -> tuple[int, str]:
    """The exit code and the message."""
    from derivations.common.errors import BadInput, Undecided

    if isinstance(error, BrokenPipeError):
        return _PIPE_CLOSED, ""
    if isinstance(error, BadInput | OSError):
        return 2, f"error: {getattr(error, 'with_options', '') or error}"
    if isinstance(error, Undecided):
        return 3, f"undecided: {error}"
    if isinstance(error, MemoryError | RecursionError):
        return 3, "undecided: the problem grows too large for the memory at hand"
    if os.environ.get("DEEPLIMIT_TRACEBACK"):
        return 4, "".join(traceback.format_exception(error))
    hint = "For a bug report, DEEPLIMIT_TRACEBACK=1 gives the traceback."
    return 4, f"conflict: the checker crashed: {error!r}. The fault is ours. {hint}"


def _leave(code: int, message: str) -> NoReturn:
    if message:
        with suppress(OSError):
            click.echo(message, err=True)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Python would try once more at exit, and then replace the code with 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(code)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="deeplimit")
def main() -> None:
    """Check statements about recursions at large depth, and compute the kernels of deep networks.

    Exit codes: 0 passed, 1 refuted, 2 bad input, 3 not decided, 4 a bug in this program.
    """
