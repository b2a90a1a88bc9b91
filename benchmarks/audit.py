"""The audit of both papers, beside a plain mpmath loop over a million layers.

python -m benchmarks.audit
"""

import json
import tempfile
from collections import Counter

import mpmath

from benchmarks.timing import Command, command, plain_relu_loop, right_digits, row, table, timed

SECTIONS_A_AND_B = ("xiao.[2-9][0-9]", "xiao.10[0-9]", "xiao.lemma*")


def described(name: str, ran: Command) -> None:
    verdicts = Counter(claim["verdict"] for claim in json.loads(ran.output)["claims"])
    row(
        name,
        ran.seconds,
        ran.cpu_seconds,
        f"{ran.megabytes:.0f} MB",
        ", ".join(f"{n} {v}" for v, n in verdicts.most_common()),
    )


def main() -> None:
    table("The audit", "Command", "Wall", "CPU", "Largest process", "Result")
    seconds, (_, p) = timed(lambda: plain_relu_loop(10**6))
    name = f"Plain mpmath loop, 10⁶ ReLU layers at 50 digits ({mpmath.libmp.BACKEND} backend)"
    row(name, seconds, seconds, "", f"{right_digits(1 - p / 10**6, 0.75)} of 3/4")
    described("`verify all`", whole := command("all", "--json"))
    described("Xiao's sections A and B alone", command("all", *SECTIONS_A_AND_B, "--json"))
    described("`verify all 'basri*'`", command("all", "basri*", "--json"))
    with tempfile.TemporaryDirectory() as folder:
        described("`verify all --report DIR`", command("all", "--json", "--report", folder))
    table("Constants that it fits blind", "Predicted", "Digits")
    constants = json.loads(whole.output)["constants"]
    for predicted in dict.fromkeys(constant["predicted"] for constant in constants):
        row(f"`{predicted}`", ", ".join(str(c["digits"]) for c in constants if c["predicted"] == predicted))


if __name__ == "__main__":
    main()
