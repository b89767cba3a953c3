"""The methods themselves: arrays in, small records out."""
