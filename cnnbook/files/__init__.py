"""A reader's own files, in; predictions, out. Nothing here imports TensorFlow.

Labelled data goes one way: ``listing`` lists a folder or a zip, ``sources`` finds the one format
in ``formats`` that it is in, and that format's examples become a ``dataset.Dataset``.
"""
