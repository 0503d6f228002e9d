description: Dense peak TFLOP/s. A partial name such as A100 has one only where all the boards it may mean agree.
grain: One row per accelerator name and precision with a known peak.
materialized: view
