from nesyformal.search.definitions.candidate_map import search

__all__ = ["search"]
