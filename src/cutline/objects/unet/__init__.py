"""The network that finds objects: its grid, inputs and weights, and corrections to it."""
