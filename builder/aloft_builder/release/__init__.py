"""Building, verifying, comparing and exporting releases."""
