"""The `verify` command: finds the subcommand, and turns errors into messages and exit codes."""

from importlib import import_module
from typing import Any

import click

from derivations.errors import Abstain, InputError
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

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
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


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="deeplimit")
def main() -> None:
    """Check what a recursion does at large depth: derive it, iterate it, and judge the claim."""
