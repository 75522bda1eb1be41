"""A learning-rate schedule, and optimisers that are quick on a CPU."""

import math

import keras
import tensorflow as tf
from keras.optimizers.schedules import LearningRateSchedule

from cnnbook.analysis.tracing import named_layers
from cnnbook.loop.checks import check_counts, check_positive

DEPTHWISE = (keras.layers.DepthwiseConv1D, keras.layers.DepthwiseConv2D)


def warmup_cosine(peak: float, steps: int, *, warmup: float = 0.15) -> LearningRateSchedule:
    """Make a learning rate that climbs to ``peak`` and falls to zero along half a cosine.

    Parameters
    ----------
    peak
        The highest learning rate.
    steps
        Length of the whole run.
    warmup
        Share of the steps spent climbing.
    """
    check_positive(peak=peak)
    check_counts(steps=steps)
    if not 0 <= warmup < 1:
        raise ValueError(f"warmup must be from 0 to below 1, not {warmup}.")
    climb = int(warmup * steps)
    return keras.optimizers.schedules.CosineDecay(
        peak / (climb + 1), steps - climb, warmup_target=peak, warmup_steps=climb
    )


@keras.saving.register_keras_serializable("cnnbook")
class FusedAdam(keras.optimizers.Adam):
    """Keras's Adam, with each variable's update done by one op in one pass over memory.

    It takes the same arguments as ``keras.optimizers.Adam`` and gives the same steps.
    """

    def build(self, variables: list[keras.Variable]) -> None:
        if self.built:
            return
        # Adam's own slots are private, so these stand in their place, in the same order.
        keras.optimizers.Optimizer.build(self, variables)
        self.momenta, self.squares = self.add_optimizer_variables(
            variables, ["momentum", "velocity"]
        )
        if self.amsgrad:
            self.peaks = self.add_optimizer_variables(variables, "velocity_hat")

    def update_step(
        self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor
    ) -> None:
        index = self._get_variable_index(variable)
        step = tf.cast(self.iterations + 1, variable.dtype)
        rate = tf.cast(learning_rate, variable.dtype)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self.momenta[index].handle,
            v=self.squares[index].handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=tf.zeros_like(rate) if self.amsgrad else rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=tf.convert_to_tensor(gradient),
        )
        if self.amsgrad:  # XLA, which fit uses on a GPU, cannot compile the fused op for this.
            peak = tf.maximum(self.peaks[index].value, self.squares[index].value)
            self.peaks[index].value.assign(peak)
            rate *= tf.sqrt(1 - self.beta_2**step) / (1 - self.beta_1**step)
            variable.assign_sub(rate * self.momenta[index].value / (tf.sqrt(peak) + self.epsilon))


@keras.saving.register_keras_serializable("cnnbook")
class KernelMuon(FusedAdam):
    """Muon for the kernels of ordinary convolutions, and Adam for every other variable.

    Muon evens out a kernel's update, so that it moves about as far in its weak directions as in
    its strong ones. ``keras.optimizers.Muon`` does this for dense layers alone. It needs a kernel
    that is one matrix, as plain, transposed and pointwise kernels are. A depthwise or grouped
    kernel is many separate ones, so it gets Adam.

    Parameters
    ----------
    kernel_boost
        The kernels' learning rate, as a multiple of ``learning_rate``. Other arguments are Adam's,
        and ``beta_1`` is the momentum of both.
    unit_filters
        Before each update, scale a kernel so that its filters' mean squared length is 1. Otherwise
        kernels grow, and updates of the same size change them less and less.
    """

    def __init__(
        self,
        learning_rate: float | LearningRateSchedule = 0.01,
        *,
        kernel_boost: float = 10,
        unit_filters: bool = False,
        **options: object,
    ):
        super().__init__(learning_rate, **options)
        check_positive(kernel_boost=kernel_boost)
        self.kernel_boost, self.unit_filters = kernel_boost, unit_filters
        self.split_kernels: set[int] = set()

    def read_layers(self, model: keras.Model) -> None:
        """Find a model's depthwise and grouped kernels. :func:`cnnbook.training.train` calls this.

        Call it before ``fit``, which shows an optimiser only variables. Those tell a depthwise
        kernel by its default name or a depth multiplier of 1, and a grouped one not at all.
        """
        for layer in named_layers(model).values():
            if isinstance(layer, DEPTHWISE) or getattr(layer, "groups", 1) > 1:
                self.split_kernels |= {id(weight) for weight in layer.weights}

    def build(self, variables: list[keras.Variable]) -> None:
        if not self.built:
            self.gets_muon = tuple(map(self._is_one_matrix, variables))
        super().build(variables)

    def update_step(
        self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor
    ) -> None:
        index = self._get_variable_index(variable)
        if not self.gets_muon[index]:
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = self.momenta[index].value
        velocity = self.beta_1 * momentum + gradient
        momentum.assign(velocity)
        ahead = tf.reshape(self.beta_1 * velocity + gradient, (-1, variable.shape[-1]))
        update = tf.reshape(even_out(ahead), variable.shape)
        if self.unit_filters:
            squares = tf.reduce_sum(tf.square(variable)) / variable.shape[-1]
            variable.assign(variable * tf.math.rsqrt(squares + 1e-12))
        variable.assign_sub(learning_rate * self.kernel_boost * update)

    def get_config(self) -> dict[str, object]:
        own = {"kernel_boost": self.kernel_boost, "unit_filters": self.unit_filters}
        return super().get_config() | own

    def _is_one_matrix(self, variable: tf.Variable) -> bool:
        *owners, name = getattr(variable, "path", "").split("/")
        if owners and (name not in ("kernel", "pointwise_kernel") or "depthwise" in owners[-1]):
            return False
        *rows, columns = variable.shape or [1]
        is_matrix = len(rows) > 1 and min(math.prod(rows), columns) > 1
        return is_matrix and id(variable) not in self.split_kernels


def even_out(matrix: tf.Tensor) -> tf.Tensor:
    """Push a matrix's singular values towards 1, by Newton–Schulz steps, keeping its directions."""
    matrix *= tf.math.rsqrt(tf.reduce_sum(matrix * matrix) + 1e-12)
    for _ in range(2):
        square = tf.matmul(matrix, matrix, transpose_a=True)
        # Muon's coefficients, which lift small values quickly and do not quite converge.
        matrix = 3.4445 * matrix + matrix @ (2.0315 * square @ square - 4.775 * square)
    return matrix
