"""From files, frames and arrays to named numeric columns that are paired row by row."""
