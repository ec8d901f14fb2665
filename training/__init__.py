"""Rebuilds every fitted number that ships: `python -m training`."""
