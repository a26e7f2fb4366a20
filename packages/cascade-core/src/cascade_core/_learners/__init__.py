"""The learners of a layer beside our trees: ridge scores, and any scikit-learn estimator."""
