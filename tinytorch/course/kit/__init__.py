"""What demos and checks are made with."""
