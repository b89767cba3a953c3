"""Labelled, read-only results. Their tables are built when they are asked for."""
