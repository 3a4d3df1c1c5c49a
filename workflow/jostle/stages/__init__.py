"""What the Snakemake rules do."""
