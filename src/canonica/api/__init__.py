"""The public functions: they check options, call the layers below and return a result."""
