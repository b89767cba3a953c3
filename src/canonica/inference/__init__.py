"""Tests, effect sizes and rules of interpretation: arrays in, small records out."""
