"""Release in, answers out: `aloft-lookup` and the Python API."""
