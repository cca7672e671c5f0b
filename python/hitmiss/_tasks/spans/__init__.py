"""The true and the predicted entities of each sentence."""
