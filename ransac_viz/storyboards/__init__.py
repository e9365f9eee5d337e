"""Each storyboard is a function that returns a Scene."""
