"""What the training loops are made of: batches, crops, the objective, and checks of options."""
