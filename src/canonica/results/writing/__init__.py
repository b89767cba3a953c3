"""Saved reports: the finding, the sections, the paragraph for a paper, and how to repeat it."""
