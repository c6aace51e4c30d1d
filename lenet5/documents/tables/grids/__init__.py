"""Where the grids lie: from ridges of ink to rules, and from rules to rows and columns."""
