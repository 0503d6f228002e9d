description: Every point with its place in its series and its time. `logged_value` may still be NaN or infinite.
grain: One row per point, replaced ones too.
scope: run
