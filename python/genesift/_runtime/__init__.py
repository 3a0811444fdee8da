"""Threads, progress, executors, seeds, memory limits and the checks of option values."""
