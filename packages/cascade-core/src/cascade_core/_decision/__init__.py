"""From probabilities to classes, and from predictions to a score."""
