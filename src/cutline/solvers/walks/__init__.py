"""The random walker, and the direct solver for its equations."""
