description: Incidents, each once however many files tell it.
grain: One row per incident on one rank.
scope: run
