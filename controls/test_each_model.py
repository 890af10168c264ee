"""Three checks on every model. Short of a swap, a catalogue model's problems show as skips."""

import pytest

from tokenprint.plugin.checks import check_model


@pytest.mark.tokenprint_check("measurable")
def test_is_measurable(tokenprint_model):
    check_model(tokenprint_model, "measurable")


@pytest.mark.tokenprint_check("accepted")
def test_equals_its_accepted_fingerprint(tokenprint_model):
    check_model(tokenprint_model, "accepted")


@pytest.mark.tokenprint_check("expect")
def test_matches_its_expect(tokenprint_model):
    check_model(tokenprint_model, "expect")
