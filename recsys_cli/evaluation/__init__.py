"""Who is evaluated, on which candidates, by which metrics."""
