"""Traces of GPU kernels, whichever tool took them."""
