"""The controls, tabs and plots round the scene."""
