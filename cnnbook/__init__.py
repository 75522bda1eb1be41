"""The data, models, training loop and plots behind the book.

Importing this package is quick: it sets a few environment variables and loads nothing heavy.
"""

from cnnbook import runtime

__version__ = "0.3.0"

runtime.set_switches()


def setup(seed: int = 0) -> None:
    """Start TensorFlow quietly, seed it, and apply the book's plot style.

    Call this before importing TensorFlow or Keras, as the first cell of each chapter does. It also
    makes Keras convolve a batch of one as quickly as a batch of two.

    Parameters
    ----------
    seed
        Seeds Python, NumPy, TensorFlow and Keras.
    """
    runtime.start_tensorflow()

    import keras

    from cnnbook.plots.style import use_book_style
    from cnnbook.runtime import onednn

    onednn.mend_keras()
    keras.utils.set_random_seed(seed)
    use_book_style()
