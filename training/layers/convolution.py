"""The layers C1, C3, C5 and F6."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops


@keras.saving.register_keras_serializable("lenet5")
class Convolution(keras.layers.Layer):
    """A square convolution without padding, in which a map may see only some input maps.

    `table[m]` lists the input maps that feed map m; without a table, all do. With a table the
    kernel is [size, size, connected pairs]: an absent connection has no weight that could train.

    [N, H, W, inputs] -> [N, H - size + 1, W - size + 1, maps]
    """

    def __init__(
        self, maps: int, size: int, table: Sequence[Sequence[int]] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if table is not None and len(table) != maps:
            raise ValueError(
                f"`table` must have one row for each of {maps} maps, not {len(table)}."
            )
        self.maps = maps
        self.size = size
        self.table = None if table is None else [list(row) for row in table]

    def build(self, input_shape: tuple) -> None:
        self.input_maps = input_shape[-1]
        shape: tuple[int, ...] = (self.size, self.size, self.input_maps, self.maps)
        if self.table:
            if max(map(max, self.table)) >= self.input_maps:
                raise ValueError(f"`table` names a map past the input's {self.input_maps}.")
            pairs = [i * self.maps + m for m, row in enumerate(self.table) for i in row]
            self._placement = np.eye(self.input_maps * self.maps, dtype=np.float32)[pairs]
            shape = (self.size, self.size, len(pairs))
        self.kernel = self.add_weight(shape, "glorot_uniform", name="kernel")
        self.bias = self.add_weight((self.maps,), "zeros", name="bias")

    def call(self, inputs: Any) -> Any:
        return self.convolve(inputs, self.kernel) + self.bias

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        batch, height, width, _ = input_shape
        return batch, height and height - self.size + 1, width and width - self.size + 1, self.maps

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "maps": self.maps, "size": self.size, "table": self.table}

    def convolve(self, inputs: Any, kernel: Any) -> Any:
        return ops.conv(inputs, self.dense(kernel), data_format="channels_last")

    def dense(self, kernel: Any) -> Any:
        """Spread a kernel over [size, size, inputs, maps], with zeros for absent connections."""
        if self.table:
            kernel = ops.matmul(ops.reshape(kernel, (self.size**2, -1)), self._placement)
        return ops.reshape(kernel, (self.size, self.size, self.input_maps, self.maps))

    def fan_in(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the inputs of the unit that each weight feeds, for the kernel and the bias."""
        feeding = np.array(
            [len(row) for row in self.table or [[*range(self.input_maps)]] * self.maps]
        )
        return self.size**2 * (np.repeat(feeding, feeding) if self.table else feeding), (
            self.size**2 * feeding
        )

    def connections(self, output_shape: tuple) -> int:
        return self.count_params() * output_shape[1] * output_shape[2]
