"""From files to training and test parts."""
