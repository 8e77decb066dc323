"""Writing predictions into the user's records, and taking them back."""
