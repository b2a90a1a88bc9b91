from typing import Any

import click

import verify
from verify.commands.audit import audit_options, run_audit


@click.command("all")
@click.argument("patterns", nargs=-1)
@click.option("--thorough", is_flag=True, help="Add the experiments that take minutes.")
@audit_options
def command(patterns: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Audit the built-in papers. PATTERNS such as 'xiao*' or xiao.91 choose claims."""
    run_audit(verify.check_all, patterns, as_json, options)
