"""The `tokenprint authorship` group of commands.

Each command imports the `authorship` extra only when it runs, so that help works without the extra.
"""

from typing import Any

import click

from tokenprint.cli.authorship import attribution, corpora, research
from tokenprint.errors import TokenprintError

EXTRA_MODULES = frozenset(
    {"markdown_it", "safetensors", "scipy", "sentencex", "sklearn", "spacy", "torch", "torch_geometric", "transformers"}
)


class _NeedsExtra(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ModuleNotFoundError as error:
            if (error.name or "").partition(".")[0] not in EXTRA_MODULES:
                raise
            raise TokenprintError(
                f"This command needs the `authorship` extra ({error.name} is missing). "
                'Install it from a clone of tokenprint with: pip install ".[authorship]"'
            ) from error


authorship = _NeedsExtra(
    "authorship",
    help="Attribute a model's writing to its family.",
    commands=[
        corpora.generate,
        corpora.obfuscate,
        attribution.train,
        attribution.attribute,
        research.train_scorer,
        research.evaluate,
        research.describe,
        research.draw,
    ],
)
