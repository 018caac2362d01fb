"""Builds an ONNX model, one operator at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evo.version import VERSION
from sims.errors import import_extra


class Port(NamedTuple):
    """An input or an output of a model."""

    name: str
    type: type[np.generic]
    width: int | None = None  # None for a single number in each row

    @property
    def shape(self) -> list[str | int]:
        return ["batch"] if self.width is None else ["batch", self.width]

    def __str__(self) -> str:
        return f"{self.name}, {np.dtype(self.type)} [{', '.join(map(str, self.shape))}]"


class Graph:
    """Tensors are known by their names."""

    def __init__(self) -> None:
        self.constants: dict[str, np.ndarray] = {}
        self._onnx = import_extra("onnx", "onnx")
        self._nodes: list[object] = []
        self._read: set[str] = set()
        self._names: dict[object, str] = {}  # of the constants, by their content

    def constant(self, value: ArrayLike, kind: type[np.generic] = np.float32) -> str:
        array = np.array(value, kind)
        name = self._names.setdefault((kind, array.shape, array.tobytes()), f"c{len(self._names)}")
        self.constants[name] = array
        return name

    def apply(self, operator: str, *inputs: str, name: str = "", **attributes: float) -> str:
        name = name or f"t{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, inputs, [name], **attributes))
        self._read.update(inputs)
        return name

    def cast(self, tensor: str, kind: type[np.generic], name: str = "") -> str:
        return self.apply("Cast", tensor, name=name, to=self._type(kind))

    def model(self, inputs: list[Port], outputs: list[Port], opset: int, header: list[str]) -> bytes:
        helper = self._onnx.helper
        ports = (
            [helper.make_tensor_value_info(port.name, self._type(port.type), port.shape) for port in side]
            for side in (inputs, outputs)
        )
        used = [name for name in self.constants if name in self._read]
        constants = [self._onnx.numpy_helper.from_array(self.constants[name], name) for name in used]
        opsets = [helper.make_opsetid("", opset)]
        model = helper.make_model(
            helper.make_graph(self._nodes, "act", *ports, constants),
            opset_imports=opsets,
            ir_version=helper.find_min_ir_version_for(opsets),
            producer_name="evoduel",
            producer_version=VERSION,
            doc_string="\n".join(header),
        )
        return bytes(model.SerializeToString())

    def _type(self, kind: type[np.generic]) -> int:
        return int(self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(kind)))
