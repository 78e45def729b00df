"""Read users' variants: names, sheets and data frames."""
