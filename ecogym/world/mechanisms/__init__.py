"""Rules that plug into the tick, and are off unless a world asks for them."""
