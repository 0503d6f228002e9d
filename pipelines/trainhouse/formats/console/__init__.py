"""Console output of named frameworks, one module each."""
