"""What the tables for people say."""
