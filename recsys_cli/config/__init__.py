"""From a YAML file to a checked experiment."""
