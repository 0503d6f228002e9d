"""JSON and JSON-lines logs of named frameworks, and the hyperparameter files beside logs."""
