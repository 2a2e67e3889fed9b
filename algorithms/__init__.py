"""The Processing algorithms: they read parameters, call `core`, and return its results."""
