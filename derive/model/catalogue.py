"""Moved to derive.syntax.catalogue."""

from derive.syntax.catalogue import FAMILIES, LIST_FAMILIES, Family, family_name

__all__ = ["FAMILIES", "LIST_FAMILIES", "Family", "family_name"]
