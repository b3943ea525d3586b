"""Writes the models in testdata/, each with what TensorFlow computes for it."""
