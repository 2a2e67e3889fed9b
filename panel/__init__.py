"""The labelling panel: thin Qt over `core.labelling`. Only the desktop imports it."""
