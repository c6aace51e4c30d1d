"""From an n-best list to a line: priors rescore the list, and `decide` says what is sure."""
