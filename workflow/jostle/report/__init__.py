"""Numbers in, figures and HTML out."""
