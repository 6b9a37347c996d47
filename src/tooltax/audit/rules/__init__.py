"""The audit's rules, one module each. Importing this loads none of them.

result = review(Context(catalog, TokenCounter(model), prices_of(model)))
result.findings, result.recommendations, result.notes
"""

from tooltax.audit.rules.context import Context
from tooltax.audit.rules.reviewing import review

__all__ = ["Context", "review"]
