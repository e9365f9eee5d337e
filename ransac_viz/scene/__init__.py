"""What an animation shows and says, without pixels: clips, layers, schedule and text."""
