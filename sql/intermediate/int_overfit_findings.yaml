description: A validation loss that rose and stayed up while the training loss fell and accuracy gained nothing.
grain: At most one row per run.
scope: run
