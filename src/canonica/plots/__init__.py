"""Figures, drawn from plain tables of scores."""
