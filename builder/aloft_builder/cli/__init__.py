"""`aloft-build` and its commands."""
