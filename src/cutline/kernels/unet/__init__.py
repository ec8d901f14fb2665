"""Runs the U-shaped convolutional networks, each of which is a table of layers."""
