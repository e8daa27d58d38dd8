"""The commands that teach: the families, the questions and shell completion."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING

import click

from derive.cli.output import Output, output_options
from derive.errors import InputError
from derive.syntax.questions import QUESTIONS

if TYPE_CHECKING:
    from derive.render.document import Block
    from derive.syntax.catalogue import Family
    from derive.syntax.tree import Node

OWN_LAWS = (
    "Your own law is pdf(2*x, 0 < x < 1), cdf(...), pmf(0: 1 - p, 1: p), propto(...) or Mixture(w: LAW, ...)."
)


def unknown(kind: str, typed: str, names: Iterable[str], command: str) -> InputError:
    lowered = {name.lower(): name for name in names}
    near = get_close_matches(typed.lower(), lowered, n=1)
    guess = f"Did you mean {lowered[near[0]]}? " if near else ""
    return InputError(f'There is no {kind} "{typed}".', f'{guess}"derive {command}" lists them all.')


def _family_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from derive.syntax.catalogue import FAMILIES

    return [name for name in FAMILIES if name.lower().startswith(typed.lower())]


@click.command()
@click.argument("names", nargs=-1, shell_complete=_family_names)
@output_options(plots=False)
def families(names: tuple[str, ...], output: Output) -> None:
    """List the named families with their densities, or describe some."""
    from derive.render.document import Heading, Paragraph
    from derive.syntax.catalogue import FAMILIES, LIST_FAMILIES, family_name

    signatures = {name: family.signature for name, family in FAMILIES.items()} | LIST_FAMILIES
    blocks: list[Block] = []
    for typed in names or signatures:
        if (name := family_name(typed)) is None:
            raise unknown("family", typed, signatures, "families")
        blocks.append(Heading((_as_typed(signatures[name]),), 2))
        blocks += _described(FAMILIES[name], in_full=bool(names)) if name in FAMILIES else ()
    if not names:
        more = '"derive families Gamma" gives a family\'s moments, keywords and short names.'
        blocks += [Heading(("More",), 2), Paragraph((OWN_LAWS,)), Paragraph((more,))]
    output.deliver(lambda: blocks)


def _as_typed(text: str) -> str:
    """The catalogue gives a variance a name of its own."""
    return text.replace("s2", "sigma^2")


def _read(text: str) -> Node:
    from derive.syntax.parser import parse

    return parse(_as_typed(text))


def _described(family: Family, in_full: bool) -> Iterator[Block]:
    from derive.render.document import Paragraph, Row, Rows
    from derive.render.working import joined
    from derive.syntax.tree import Apply, Call, Sym, relation

    def row(name: Node, formula: str, *conditions: str) -> Row:
        stated = [(_read(part),) for each in conditions for part in each.split(";") if part.strip()]
        return Row(relation(name, "=", _read(formula)), ("for ", *joined(stated, "; ")) if stated else ())

    rows = [row(Apply(Sym("f"), (Sym("x"),)), family.density, family.support, family.assumptions)]
    if not in_full:
        yield Rows(tuple(rows))
        return
    facts = (
        (Apply(Sym("F"), (Sym("x"),)), family.cdf, ""),
        (Call("E", (Sym("X"),)), family.mean, family.mean_needs),
        (Call("Var", (Sym("X"),)), family.variance, family.variance_needs),
    )
    yield Rows((*rows, *(row(*fact) for fact in facts if fact[1])))
    if family.keywords:
        meanings = [(f"{word}=v for ", _read(effect)) for word, effect in family.keywords.items()]
        yield Paragraph(("Keywords: ", *joined(meanings, "; "), "."))
    if family.aliases:
        yield Paragraph((f"Also called {', '.join(family.aliases.split())}.",))


@click.command()
def questions() -> None:
    """List the questions that can follow `find`."""
    page = click.HelpFormatter(max_width=100)
    rows = []
    for name, question in QUESTIONS.items():
        arguments = ", ".join(filter(None, (part.strip() for part in question.arguments.split("?"))))
        rows.append((f"{name}[{arguments}]" if arguments.strip(".") else name, question.help))
    page.write_dl(rows)
    page.write_paragraph()
    page.write_text("Questions nest, as in MSE[MLE[sigma^2], sigma^2], and any expression is a question.")
    page.write_text('Each is also a command, in lower case: see "derive mle --help".')
    click.echo(page.getvalue(), nl=False)


@click.command(
    epilog="""\b
Put one line in your shell's start-up file:
  bash:  eval "$(derive completion bash)"
  zsh:   eval "$(derive completion zsh)"
  fish:  derive completion fish | source"""
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete commands and options."""
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "derive", "_DERIVE_COMPLETE", f"{shell}_source")
