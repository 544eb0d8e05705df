"""Models whose scores are linear in the history."""

from recsys_cli.models.linear.ease import Ease
from recsys_cli.models.linear.gf_cf import GfCf
from recsys_cli.models.linear.pure_svd import PureSvd
from recsys_cli.models.linear.slim import Slim

MODELS = (Ease, Slim, PureSvd, GfCf)
