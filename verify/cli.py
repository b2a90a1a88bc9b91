"""The `verify` command: finds the subcommand, and turns errors into messages and exit codes."""

import signal
import sys
import threading
from importlib import import_module
from typing import Any

import click

from derivations.errors import Abstain, InputError, suggestion
from numerics.errors import DataError, OutOfReach

COMMANDS = (
    "all", "check", "list", "show", "report", "expand", "iterate", "fit",
    "phase", "kernel", "spectrum", "predict", "sweep", "frequencies",
)  # fmt: skip


class Commands(click.Group):
    """Loads `verify.commands.NAME.command` on demand. Those modules import nothing heavy until they run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"verify.commands.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            remedy = (
                f" Write: verify check {args[0]}"
                if args[0].lower().endswith(".toml")
                else suggestion(args[0], COMMANDS)
            )
            ctx.fail(f"there is no command '{args[0]}'.{remedy}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if threading.current_thread() is threading.main_thread():
            # `timeout` and batch systems stop a job by SIGTERM, which should tidy up as Ctrl-C does.
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            ctx.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except (InputError, DataError, OSError) as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(2)
        except (Abstain, OutOfReach) as error:
            click.echo(f"undecided: {error}", err=True)
            ctx.exit(3)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(130)
        except (MemoryError, RecursionError):
            click.echo("undecided: the problem grows too large for the memory at hand", err=True)
            ctx.exit(3)
        except Exception as error:
            # Python would exit 1, which here means that a claim is refuted.
            click.echo(f"conflict: the checker crashed: {error!r}. The fault is ours.", err=True)
            ctx.exit(4)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="deeplimit")
def main() -> None:
    """Check what a recursion does at large depth: derive it, iterate it, and judge the claim."""
