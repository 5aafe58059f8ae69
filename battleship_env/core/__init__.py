"""The rules as Numba kernels over a batch of boards, and the arrays that they work on."""
