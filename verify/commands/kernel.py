"""verify kernel"""

from typing import Any

import click

from verify.commands.common import json_option, print_json, progress
from verify.commands.network_options import force_option, ignored_labels_option, network_options


@click.command()
@click.argument("x")
@network_options
@ignored_labels_option
@click.option("-o", "--output", required=True, metavar="FILE.npz", help="Where to write the arrays nngp and ntk.")
@force_option
@json_option
def command(as_json: bool, output: str, **keywords: Any) -> None:
    """The NNGP and NTK of the inputs in X (.npy, .npz or CSV)."""
    import verify

    with progress("kernel") as update:
        summary = verify.kernel(output=output, progress=update, **keywords).summary()
    for name, note in summary["beyond_float64"].items():
        click.echo(f"note: {note}, so it is written as {name}_mantissa * 2**{name}_exponent", err=True)
    if as_json:
        print_json({"output": output, **summary})
    else:
        click.echo(f"wrote {', '.join(summary['arrays'])} to {output}, right to {summary['digits']} digits")
