"""Commands that train an attributor and apply it."""

import click


@click.command()
def train() -> None: ...


@click.command()
def attribute() -> None: ...
