"""The types that every layer shares, the error, and the means to compile and thread kernels."""
