"""`lenet5 review`: a pile of pages, what the reader makes of them, and a person's corrections."""
