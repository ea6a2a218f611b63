"""NVIDIA's driver, cards and CUDA."""
