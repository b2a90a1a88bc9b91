"""A paper's repository runs its claim files like this, with `pytest`."""

from verify.testing import claim_tests

test_claims = claim_tests("claims/*.toml")
