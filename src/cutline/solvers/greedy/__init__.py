"""Exact greedy merging under the Mumford-Shah energy. `merging.py` has the way in."""
