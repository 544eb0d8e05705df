"""Models whose scores are linear in the history."""

from recsys_cli.models.linear.ease import Ease

MODELS = (Ease,)
