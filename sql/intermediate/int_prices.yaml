description: >
  The hourly price of each request: the user's, then the log's, the default, the instance's list price,
  and last an estimate from the accelerator.
grain: One row per request that can be priced.
