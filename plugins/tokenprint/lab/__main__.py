"""`python -m tokenprint.lab` runs the lab in its own process, so that it does not slow the client being timed."""

import itertools
import json
import threading
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import click

from tokenprint.errors import TokenprintError
from tokenprint.lab.endpoint import Lab
from tokenprint.lab.example import example_models, honest_models


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The default is any free port.")
@click.option("--latency", type=click.FloatRange(0), default=0.0, help="Seconds before each reply.")
@click.option("--models", "size", type=click.IntRange(1), help="Serve this many, named model-0 and so on.")
@click.option("--catalogue", type=click.File("rb"), help="Serve this saved OpenRouter model list.")
def main(port: int, latency: float, size: int | None, catalogue: BinaryIO | None) -> None:
    """Print the lab's URL, then serve the example models until interrupted."""
    try:
        entries = json.load(catalogue)["data"] if catalogue else None
        names = [entry["id"] for entry in entries or []] or [f"model-{n}" for n in range(size or 0)]
    except (ValueError, LookupError, TypeError) as error:
        raise click.BadParameter('expected {"data": [{"id": ...}]}', param_hint="--catalogue") from error
    try:
        copies = {
            name: replace(model, weights=name) for name, model in zip(names, itertools.cycle(honest_models().values()))
        }
        with Lab(copies or example_models(), latency=latency, port=port, catalogue=entries) as lab:
            click.echo(lab.url)
            with suppress(KeyboardInterrupt):
                threading.Event().wait()
    except TokenprintError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
