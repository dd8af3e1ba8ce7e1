"""Reading the index: search, answers and evaluation."""
