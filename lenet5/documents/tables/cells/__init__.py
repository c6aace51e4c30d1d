"""What a grid holds: from its marks to crops, entries and the reading of each cell."""
