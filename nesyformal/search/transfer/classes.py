from nesyformal.search.transfer.logics import search

__all__ = ["search"]
