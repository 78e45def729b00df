"""From `Queries` to `Results`: the assembly, the engine, the order of severity and the reasons. Start at `results`."""
