"""Tokens and money. Tokenizers and price lists load only when a figure is not cached."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
