"""The negative control: if unrelated models counted alike, the count would be the platform's."""

import pytest

from tokenprint.plugin.checks import check_control


@pytest.mark.tokenprint_control("divergence")
def test_unrelated_models_diverge(tokenprint_controls):
    check_control(tokenprint_controls["divergence"])
