"""LIBERO's suites, on robosuite 1.4."""
