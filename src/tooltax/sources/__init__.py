"""One reader for every source, in two steps: `resolve` launches nothing, and `read` lists.

inventory = resolve(SourceRequest(sources=("github.json", "example:orders")))
catalog = read(inventory).catalog
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
