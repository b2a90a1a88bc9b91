"""verify predict"""

from typing import Any

import click

from verify.commands.common import json_option, print_json, progress
from verify.commands.network_options import echo_table, labels_option, network_options, ridge_option


@click.command()
@click.argument("x")
@labels_option
@click.option("--test", required=True, metavar="FILE", help="The inputs to predict for.")
@network_options
@ridge_option
@click.option("--classes", is_flag=True, help="Numeric labels name classes. Text labels always do.")
@json_option
def command(as_json: bool, **keywords: Any) -> None:
    """What an infinitely wide network trained on X predicts, by the NNGP and by the NTK."""
    import verify

    with progress("predict") as update:
        result = verify.predict(progress=update, **keywords)
    if as_json:
        print_json(result.summary())
        return
    columns = {}
    for name in ("nngp", "ntk"):
        if result.predicted:
            columns[name] = ["(tie)" if label is None else str(label) for label in result.predicted[name]]
        elif result.flat:
            columns[name] = list(result.text(name))
        else:
            columns |= {f"{name}[{k}]": list(column) for k, column in enumerate(result.text(name).T, 1)}
    echo_table([["row", *columns], *([str(i), *row] for i, row in enumerate(zip(*columns.values(), strict=True), 1))])
