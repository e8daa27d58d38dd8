"""Kept until its one importer has moved."""

from derive.verify.meaning.questions import PRINCIPLES as PRINCIPLES
