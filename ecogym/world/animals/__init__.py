"""What animals do: sensing, moving, feeding, breeding and dying."""
