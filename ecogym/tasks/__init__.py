"""What makes a world a task: placement, randomisation, rewards and endings."""
