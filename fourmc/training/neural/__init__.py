"""Everything that touches Keras and TensorFlow."""
