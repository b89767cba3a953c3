"""Render a Report in each format, and save it safely."""
