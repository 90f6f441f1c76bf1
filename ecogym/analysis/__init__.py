"""What a recorded run shows: genes over time, heat maps, species and reports."""
