"""Finds the wrong line in a student's own algebra."""
