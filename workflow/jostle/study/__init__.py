"""Read and check a study's YAML."""
