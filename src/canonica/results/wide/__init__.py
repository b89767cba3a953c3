"""The results of the ridge, sparse and kernel fits."""
