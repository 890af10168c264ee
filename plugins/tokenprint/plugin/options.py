"""The command line: what a run is asked to do, and to which models."""

import argparse
import math
import re
import zlib
from collections.abc import Mapping
from typing import NamedTuple

import pytest


def _dollars(text: str) -> float:
    try:
        amount = float(text.removeprefix("$"))
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise argparse.ArgumentTypeError("give US dollars, such as 2.50")
    return amount


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError("give I/N with I from 1 to N, such as 2/3")
    return int(match[1]), int(match[2])


def add_options(parser: pytest.Parser) -> None:
    parser.addini("tokenprint_suite", "The folder that holds models.toml, relative to this file.", default="")
    group = parser.getgroup("tokenprint", "model fingerprints")
    for flag, meaning in (
        ("--measure", "Ask the models, and record their replies. Without it, the recordings are replayed."),
        ("--measure-quick", "Check cheaply that each model is unchanged; measure in full where it may not be."),
        ("--measure-plan", "Print the requests, tokens and cost of measuring, and stop."),
        ("--measure-resume", "Measure only the models that an interrupted run did not finish."),
        ("--accept-fingerprints", "Accept the changes that were reported, so that they no longer fail."),
        ("--require-gate", "Also fail when the evidence is not yet enough to publish the report."),
    ):
        group.addoption(flag, action="store_true", help=meaning)
    group.addoption("--measure-budget", type=_dollars, metavar="USD", help="The cap on spending (default: 10).")
    group.addoption("--measure-shard", type=_shard, metavar="I/N", help="Measure only share I of N of the models.")
    group.addoption("--tokenprint-model", action="append", metavar="ID", help="Select exactly this model. Repeatable.")


def keyword_matches(expression: str, model: str) -> bool:
    """Apply a -k expression to a model's id alone, where pytest would match the names of tests too."""
    import ast

    def verdict(word: re.Match[str]) -> str:
        return word[0] if word[0] in ("and", "or", "not") else str(word[0].lower() in model.lower())

    def value(node: ast.expr) -> bool:
        if isinstance(node, ast.BoolOp):
            return (all if isinstance(node.op, ast.And) else any)(map(value, node.values))
        return not value(node.operand) if isinstance(node, ast.UnaryOp) else ast.literal_eval(node) is True

    try:
        return value(ast.parse(re.sub(r"[^\s()]+", verdict, expression.strip()) or "True", mode="eval").body)
    except (SyntaxError, ValueError):
        raise pytest.UsageError(f"-k {expression!r} is not an expression of names, and, or and not.") from None


class Request(NamedTuple):
    measure: bool = False
    quick: bool = False
    plan: bool = False
    resume: bool = False
    accept: bool = False
    require_gate: bool = False
    budget: float | None = None
    shard: tuple[int, int] | None = None
    models: tuple[str, ...] = ()
    keyword: str = ""
    shard_mates: Mapping[str, str] = {}
    """Each model that goes to another's shard, so that one run can compare the two."""

    @classmethod
    def of(cls, config: pytest.Config) -> "Request":
        given = config.option
        measure = given.measure or given.measure_quick or given.measure_resume or bool(given.measure_shard)
        if given.measure_budget is not None and not (measure or given.measure_plan):
            raise pytest.UsageError("--measure-budget only limits a run; add --measure or --measure-quick.")
        return cls(
            measure=measure,
            quick=given.measure_quick,
            plan=given.measure_plan,
            resume=given.measure_resume,
            accept=given.accept_fingerprints,
            require_gate=given.require_gate,
            budget=given.measure_budget,
            shard=given.measure_shard,
            models=tuple(given.tokenprint_model or ()),
            keyword=given.keyword if measure or given.measure_plan or given.accept_fingerprints else "",
        )

    @property
    def is_demanding(self) -> bool:
        """Whether the run was asked to do something to the suite, and so cannot go on without it."""
        return self.measure or self.plan or self.accept or self.require_gate or bool(self.models)

    @property
    def narrowed(self) -> bool:
        return bool(self.shard or self.models)

    def in_shard(self, model: str) -> bool:
        leader = self.shard_mates.get(model, model)
        return not self.shard or zlib.crc32(leader.encode()) % self.shard[1] + 1 == self.shard[0]

    def wants(self, model: str) -> bool:
        named = not self.models or model in self.models
        return self.in_shard(model) and named and (not self.keyword or keyword_matches(self.keyword, model))
