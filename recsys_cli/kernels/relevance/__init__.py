"""The loops behind RM1 and RM2. Their formulas are in `models/relevance/formulas.py`."""
