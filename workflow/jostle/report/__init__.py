"""The report: figures, tables, videos and the HTML page, made from the analyses' numbers."""
