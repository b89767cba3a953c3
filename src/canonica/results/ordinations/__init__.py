"""The results of rda, correspondence, dbrda and varpart."""
