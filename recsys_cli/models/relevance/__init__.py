"""Relevance models, and the clustering that gives them neighbours."""

from recsys_cli.models.relevance.models import Rm1, Rm2

MODELS = (Rm1, Rm2)
