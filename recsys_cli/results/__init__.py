"""The result folder: writing it safely, reading it, and all that is made from it."""
