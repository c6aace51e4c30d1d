"""A counter's value, when some of its drums are between two digits.

The network prints a drum's nearest digit, and then a mark if the drum is not at rest. A drum moves
only while its right neighbour goes from 9 to 0, so that neighbour tells how far it should have come.
"""

PAST, SHORT = ">", "<"  # The drum has gone on from its digit, or has not reached it yet.
