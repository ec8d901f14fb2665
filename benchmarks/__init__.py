"""Peers, data sets and the papers' experiments. Run each as `python -m benchmarks.NAME`."""
