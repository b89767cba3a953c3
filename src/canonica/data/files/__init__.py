"""Read data files as people save them. Libraries parse; this package finds the table."""
