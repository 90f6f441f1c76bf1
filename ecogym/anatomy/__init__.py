"""What a creature is made of: its genes, their text, and the body that grows from them."""
