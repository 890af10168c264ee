"""The counts' part of the report: observations, groups, controls, and their wording."""
