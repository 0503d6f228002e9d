description: A training loss that jumped, or that rose and stayed up. It is judged in about a hundred blocks.
grain: At most one row per run.
scope: run
