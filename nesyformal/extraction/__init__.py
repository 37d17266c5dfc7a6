"""From a network back to a knowledge base, which is proved equivalent before anyone sees it."""
