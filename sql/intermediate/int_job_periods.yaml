description: The stretches in which a job held its machines, each once however many exports tell of it, with their billed dollars.
grain: One row per start of a job, or per stretch of a bill that no scheduler tells of.
