"""Sources in, model and release out: `aloft-build`."""
