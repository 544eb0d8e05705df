"""The models, one file to a family. They score; masking, ranking and metrics are shared."""
