"""`aloft-lookup` and its commands."""
