"""The commands that teach: families, questions, worked examples and shell completion."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    pass


@click.command()
def examples() -> None:
    """List, show and run the worked examples."""


@click.command()
def families() -> None:
    """List the named families."""


@click.command()
def questions() -> None:
    """List the questions that can follow `find`."""


@click.command()
def completion() -> None:
    """Print a script for shell completion."""
