"""Reading the user's text, and writing a file whole or not at all."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import click

from derive.errors import InputError
from derive.files import read_text

SIZE_LIMIT = 5_000_000


class Source(NamedTuple):
    text: str
    path: Path | None = None

    @property
    def name(self) -> str:
        return str(self.path or "")

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()


def read_source(name: str) -> Source:
    """A file, or standard input for `-`."""
    if name == "-":
        return Source(click.open_file("-", encoding="utf-8-sig", errors="replace").read())
    path = Path(name)
    if not os.path.exists(path):
        raise missing_file(path)
    if path.stat().st_size > SIZE_LIMIT:
        raise InputError(
            f"{name} is larger than {SIZE_LIMIT // 10**6} MB.", "Put the data in a CSV file of its own."
        )
    return Source(read_text(path), path)


def missing_file(path: Path) -> InputError:
    from difflib import get_close_matches

    neighbours = sorted(os.listdir(path.parent)) if os.path.isdir(path.parent) else []
    near = get_close_matches(path.name, neighbours, n=1)
    return InputError(f"There is no file {path}.", f"Did you mean {path.with_name(near[0])}?" if near else "")


def guard(target: Path, inputs: Iterable[Path]) -> None:
    """Refuse a file that cannot be written, or that is an input under any name."""
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent} to write {target.name} in.")
    if target.is_dir():
        raise InputError(f"{target} is a folder.", "Name a file to write.")
    if target.exists() and any(each.exists() and target.samefile(each) for each in inputs):
        raise InputError(
            f"{target} is an input, and would be overwritten.", "Choose another name for the output."
        )


def write_whole(target: Path, content: bytes) -> None:
    if target.exists() and not target.is_file():
        target.write_bytes(content)
        return
    target = target.resolve()
    draft = target.with_name(f".derive-{os.getpid()}.part")
    try:
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
