"""What is drawn in three dimensions: land, plants, animals and creatures."""
