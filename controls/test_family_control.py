"""The positive control: if one family measured as several groups, groups would mean nothing."""

import pytest

from tokenprint.plugin.checks import check_control


@pytest.mark.tokenprint_control("family")
def test_each_declared_family_is_one_group(tokenprint_controls):
    check_control(tokenprint_controls["family"])
