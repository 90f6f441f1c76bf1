"""What chooses an animal's next action: policies, and what they observe."""
