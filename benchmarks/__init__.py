"""Speed and memory, measured beside their targets. Run one as `python -m benchmarks.NAME`."""
