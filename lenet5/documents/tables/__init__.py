"""Tables with no set-up: `grids` finds them, and `cells` reads what they hold."""
