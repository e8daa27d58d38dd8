"""The options that say how and where a result is written, and the writing."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from derive.cli.files import guard, write_whole
from derive.errors import InputError

if TYPE_CHECKING:
    from derive.render.document import Block, Document
    from derive.render.terminal import Terminal

Command = Callable[..., Any]
PAGES = ("text", "latex", "markdown", "html", "pdf")
SUFFIXES = {".txt": "text", ".tex": "latex", ".md": "markdown", ".qmd": "markdown", ".html": "html"}
SUFFIXES |= {".htm": "html", ".pdf": "pdf", ".json": "json", ".csv": "csv"}
PICTURES = (".png", ".svg", ".pdf")
IN_DOCUMENT = "(in the document)"
NARROWEST, WIDEST = 36, 120


def with_options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def output_options(*records: str, plots: bool = True) -> Callable[[Command], Command]:
    """Give a command one `output` argument. `records` are its formats for programs, such as `json`."""
    formats = (*PAGES, *records)
    plot = click.option(
        "--plot",
        is_flag=False,
        flag_value=IN_DOCUMENT,
        metavar="[FILE]",
        help="Draw plots: in the document, or in FILE (.png, .svg or .pdf).",
    )
    options = with_options(
        click.option("--format", type=click.Choice(formats), help="By default text, or as -o's suffix says."),
        click.option("-o", "--output", "path", type=click.Path(path_type=Path), help="Write to this file."),
        *[plot] * plots,
        click.option("--title", default="", help="The document's title."),
        click.option("--author", default="", help="The document's author."),
        click.option("--fragment", is_flag=True, help="Only the LaTeX to paste into a document of your own."),
        click.option(
            "--ascii", is_flag=True, help="Spell formulas as they are typed, with no special signs."
        ),
    )

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**arguments: Any) -> Any:
            chosen = {each.name: arguments.pop(each.name, None) for each in fields(Output)}
            return command(output=Output(**chosen).settled(formats), **arguments)

        return options(gathered)

    return decorate


@dataclass(frozen=True)
class Output:
    format: str = "text"
    path: Path | None = None
    plot: str | None = None
    title: str = ""
    author: str = ""
    fragment: bool = False
    ascii: bool = False

    def settled(self, formats: Sequence[str]) -> Output:
        """With its format decided, and refused now if it cannot work."""
        path = None if self.path == Path("-") else self.path
        implied = SUFFIXES.get(path.suffix.lower()) if path else "latex" if self.fragment else "text"
        kind = self.format or implied
        if kind not in formats:
            endings = ", ".join(suffix for suffix, each in SUFFIXES.items() if each in formats)
            raise InputError(
                f"The name {path} does not say which format to write.", f"End it in one of {endings}."
            )
        if self.fragment and kind != "latex":
            raise InputError("--fragment is for LaTeX.", "Add --format latex, or write to a .tex file.")
        if kind == "pdf" and not path and sys.stdout.isatty():
            raise InputError(
                "A PDF cannot be shown in a terminal.", "Write it to a file, as in -o answers.pdf."
            )
        if self.plot not in (None, IN_DOCUMENT) and Path(str(self.plot)).suffix.lower() not in PICTURES:
            raise InputError(
                f"A plot cannot be saved as {self.plot}.", f"End the name in {', '.join(PICTURES)}."
            )
        if path:
            guard(path, ())
        return replace(self, format=str(kind), path=path)

    def terminal(self) -> Terminal:
        from derive.render.terminal import Terminal

        if self.path:
            return Terminal(ascii=self.ascii)
        live = sys.stdout.isatty()
        columns = shutil.get_terminal_size((100, 24)).columns
        colour = live and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return Terminal(min(max(columns, NARROWEST), WIDEST), colour, self.ascii or (live and _lacks_signs()))

    def deliver(
        self,
        blocks: Callable[[], Iterable[Block]],
        inputs: Sequence[Path] = (),
        records: Mapping[str, Callable[[], str]] | None = None,
    ) -> None:
        """Write the result and its plots. `records` gives the text of each format that is not a page."""
        from derive.render.document import Document

        record = (records or {}).get(self.format)
        document = Document(() if record and not self.plot else tuple(blocks()), self.title, self.author)
        files = self._plot_files(document)
        if files and self.plot != IN_DOCUMENT:
            document = document.without_pictures()
        content = record() if record else self._page(document, [path.name for path in files])
        if self.path in files:
            raise InputError(f"{self.path} is named for both the document and its plot.")
        if self.path:
            files[self.path] = content if isinstance(content, bytes) else content.encode()
        for path in files:
            guard(path, inputs)
        for path, written in files.items():
            write_whole(path, written)
        if not self.path:
            click.echo(content, nl=False)
        for path in files:
            click.echo(f"Wrote {path}.", err=True)

    def _plot_files(self, document: Document) -> dict[Path, bytes]:
        figures = document.figures
        if self.plot and not figures:
            click.echo("There is nothing to plot here. A plot needs numbers: give data or at.", err=True)
        if not figures or (self.plot == IN_DOCUMENT and self.format in ("html", "pdf")):
            return {}
        from derive.render.plots import draw

        name = Path(str(self.plot))
        if self.plot == IN_DOCUMENT:
            beside = self.path or Path("derive")
            stem = "".join(each if each.isalnum() else "-" for each in beside.stem)
            name = beside.with_name(f"{stem}-plot.{'pdf' if self.format == 'latex' else 'png'}")
        numbered = [name.with_stem(f"{name.stem}-{number}") for number in range(1, len(figures) + 1)]
        pairs = zip(numbered if figures[1:] else [name], figures, strict=True)
        return {path: draw(figure, name.suffix[1:].lower()) for path, figure in pairs}

    def _page(self, document: Document, pictures: Sequence[str]) -> str | bytes:
        match self.format:
            case "latex":
                from derive.render.tex import as_latex

                return as_latex(document, self.fragment, pictures)
            case "markdown":
                from derive.render.markdown import as_markdown

                return as_markdown(document, pictures)
            case "html":
                from derive.render.html import as_html

                return as_html(document)
            case "pdf":
                from derive.render.pdf import as_pdf

                return as_pdf(document)
        return self.terminal().render(document)


def _lacks_signs() -> bool:
    """The old Windows console has no subscripts or accents; newer terminals announce themselves."""
    old_console = os.name == "nt" and not {"WT_SESSION", "TERM_PROGRAM", "TERM"} & os.environ.keys()
    return old_console or not sys.stdout.encoding.lower().startswith("utf")
