"""The soundness control: where much of the evidence is corrupt, the rest is in doubt too."""

import pytest

from tokenprint.plugin.checks import check_control


@pytest.mark.tokenprint_control("corruption")
def test_little_is_corrupt_or_missing(tokenprint_controls):
    check_control(tokenprint_controls["corruption"])
