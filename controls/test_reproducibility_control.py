"""The consistency control: a fingerprint that moves from day to day identifies nothing."""

import pytest

from tokenprint.plugin.checks import check_control


@pytest.mark.tokenprint_control("reproducibility")
def test_runs_on_different_days_agree(tokenprint_controls):
    check_control(tokenprint_controls["reproducibility"])
