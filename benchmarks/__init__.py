"""spamsvm against its peers. docs/benchmarks.md holds the method and the figures."""
