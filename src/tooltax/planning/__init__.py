"""From a catalog and its usage to a policy.

usage = read_usage(reading.catalog, reading.setups)
plan = make_plan(reading.catalog, Meter(), usage, setup=setup, wishes=Wishes(budget=750))
plan.policy, plan.text, plan.before.tokens, plan.after.tokens, plan.worthwhile
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
