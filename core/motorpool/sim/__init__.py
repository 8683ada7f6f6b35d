"""Arrays and compiled kernels that move vehicles. It knows nothing of plugins."""
