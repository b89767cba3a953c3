"""Render a Report as text, HTML or JSON, and save it safely."""
