"""From the network's distances to text: the interpretation graph and what feeds it."""
