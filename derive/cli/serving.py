"""`derive serve`."""

from __future__ import annotations

import sys
from contextlib import closing

import click

from derive.cli.children import starting_children
from derive.cli.solving import timeout_option


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8642, help="8642 by default; 0 takes a free one."
)
@click.option("--browser/--no-browser", default=True, help="Open the page (the default in a terminal).")
@timeout_option
def serve(port: int, browser: bool, timeout: float) -> None:
    """Open a page on this machine for solving, checking and hints."""
    from derive.web.app import HOST, listen
    from derive.web.worker import Worker

    with starting_children():
        worker = Worker()
    with closing(worker):
        server = listen(worker, port, timeout)
        address = f"http://{HOST}:{server.effective_port}/"
        click.echo(f"derive is at {address} (Ctrl-C stops it)")
        if browser and sys.stdout.isatty():
            click.launch(address)
        server.run()
