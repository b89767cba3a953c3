"""The `.plot` of each result: it chooses the tables to draw, and writes the captions."""
