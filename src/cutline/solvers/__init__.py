"""Algorithms on graphs and points. None of them knows what an image is."""
