"""How a game is compiled and run: the cache, the kernels around its rules, and threads."""
