"""The essays probe: whom a model's writing reads like. Attributing the essays needs the `authorship` extra."""

from tokenprint.probes.essays.probe import Essays

__all__ = ["Essays"]
