"""Figures: `catalogue` makes charts from result folders, and `drawing` sets them on a page."""
