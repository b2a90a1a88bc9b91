import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from verify.cli import main

# Seeded, so that a failure repeats. DEEPLIMIT_EXAMPLES scales the tests that do not set their own count.
settings.register_profile(
    "deeplimit",
    max_examples=int(os.environ.get("DEEPLIMIT_EXAMPLES", 25)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("deeplimit")


@pytest.fixture
def cli():
    return lambda *arguments: CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)
