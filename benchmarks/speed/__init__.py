"""The timings of docs/performance.md: a module for each area, with `rows(folder)`."""
