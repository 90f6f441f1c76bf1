"""Pictures of worlds and plots of results."""
