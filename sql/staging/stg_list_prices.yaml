description: The shipped list prices, under the accelerators' one names.
grain: One row per provider, tier, instance type and date.
