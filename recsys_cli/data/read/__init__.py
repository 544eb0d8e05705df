"""Files to rows. Every line is read, counted as skipped, or named in an error."""
