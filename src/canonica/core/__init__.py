"""Passes over blocks of rows, and the orthonormal bases that every linear method starts from."""
