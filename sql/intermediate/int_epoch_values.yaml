description: The last value in each epoch of the series that tell quality, so that runs can be compared without their points.
grain: One row per such series and epoch.
scope: run
