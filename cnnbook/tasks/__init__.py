"""From a data set to a scored model, and from a saved model to its answers.

``train``, ``evaluate`` and ``predict`` are written once. What differs between tasks is in a folder
for each, such as ``classification``, which ``registry`` finds by name.
"""
