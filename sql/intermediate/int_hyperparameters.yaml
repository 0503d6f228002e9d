description: The parameters that shape a training, with seeds and fold numbers marked.
grain: One row per run and such parameter.
scope: run
