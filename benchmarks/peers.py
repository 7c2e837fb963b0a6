"""Per-pattern backpropagation in other libraries, in float64 and with the same arithmetic.

Each peer takes a `Work` and returns a function that trains its networks from their first weights
and returns the first network's weights. Set-up and compilation happen before that.
"""

import ctypes
import ctypes.util
import tempfile
import warnings
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from fewnodes.network import SIGMOIDS, UNITS, Network


@dataclass
class Work:
    networks: list[Network]
    X: np.ndarray
    Y: np.ndarray
    rate: float
    momentum: float
    epochs: int


def slope(x, activation):
    low, gain = SIGMOIDS[activation]
    return gain / (1 - low) * (x - low) * (1 - x)


def step(state, x, target, f, activation, rate, momentum, linear=False):
    """Eqs. 4-8 for one pattern, on NumPy or JAX arrays. Without momentum no change is kept."""
    layers, changes = state
    values = [x]
    for w, b in layers:
        values.append(f(y := values[-1] @ w + b))
    e = target - y if linear else slope(values[-1], activation) * (target - values[-1])
    new_layers, new_changes = [], []
    for j in reversed(range(len(layers))):
        w, b = layers[j]
        db = rate * e
        dw = values[j][:, None] * db
        if momentum:
            dw, db = dw + momentum * changes[j][0], db + momentum * changes[j][1]
            new_changes.insert(0, (dw, db))
        new_layers.insert(0, (w + dw, b + db))
        if j:
            e = slope(values[j], activation) * (w @ e)
    return new_layers, new_changes


def first_state(network, momentum):
    layers = list(zip(network.weights, network.biases, strict=True))
    return layers, [(0 * w, 0 * b) for w, b in layers if momentum]


def with_numpy(work, linear=False):
    def train(network):
        state, unit = first_state(network, work.momentum), network.activation
        for _ in range(work.epochs):
            for x, target in zip(work.X, work.Y, strict=True):
                state = step(state, x, target, UNITS[unit], unit, work.rate, work.momentum, linear)
        return [w for w, _ in state[0]]

    return lambda: [train(network) for network in work.networks][0]


@cache
def _jax_trainer(activation, rate, momentum, epochs, vmapped):
    import jax

    jax.config.update("jax_enable_x64", True)
    tanh = jax.numpy.tanh
    f = {"logistic": jax.nn.sigmoid, "bipolar": lambda y: tanh(0.5 * y), "tanh": tanh}[activation]
    update = partial(step, f=f, activation=activation, rate=rate, momentum=momentum)

    def train(state, X, Y):
        def epoch(state, _):
            return jax.lax.scan(lambda s, pattern: (update(s, *pattern), None), state, (X, Y))

        return jax.lax.scan(epoch, state, length=epochs)[0]

    return jax.jit(jax.vmap(train, (0, None, None)) if vmapped else train)


def with_jax(work, vmapped=False):
    import jax

    unit = work.networks[0].activation
    train = _jax_trainer(unit, work.rate, work.momentum, work.epochs, vmapped)
    states = [first_state(network, work.momentum) for network in work.networks]
    if vmapped:
        states = [jax.tree.map(lambda *leaves: np.stack(leaves), *states)]
    states, X, Y = jax.device_put((states, work.X, work.Y))

    def run():
        layers, _ = jax.block_until_ready([train(state, X, Y) for state in states])[0]
        return [np.asarray(w)[0] if vmapped else np.asarray(w) for w, _ in layers]

    run()
    return run


def with_scikit_learn(work):
    """Its regressor's output is linear, so it does one sigmoid fewer than the others."""
    from sklearn.neural_network import MLPRegressor

    def train(network):
        model = MLPRegressor(
            hidden_layer_sizes=network.sizes[1:-1], activation=network.activation,
            solver="sgd", batch_size=1,
            alpha=0, learning_rate_init=work.rate, momentum=work.momentum, shuffle=False,
            nesterovs_momentum=False, max_iter=work.epochs, n_iter_no_change=work.epochs,
        )  # fmt: skip
        first = iter(zip(network.weights, network.biases, strict=True))
        model._init_coef = lambda *_: [array.copy() for array in next(first)]
        with warnings.catch_warnings(action="ignore"):
            return model.fit(work.X, work.Y.squeeze()).coefs_

    return lambda: [train(network) for network in work.networks][0]


def has_fann():
    return ctypes.util.find_library("doublefann") is not None


def with_fann(work):
    """FANN keeps its rate in single precision, floors the slope of a saturated unit, and halves
    a symmetric unit's error, for which we double the rate.
    """
    fann = ctypes.CDLL(ctypes.util.find_library("doublefann"))
    fann.fann_create_standard_array.restype = ctypes.c_void_p
    fann.fann_read_train_from_file.restype = ctypes.c_void_p
    with tempfile.NamedTemporaryFile("w") as file:
        header = f"{len(work.X)} {work.X.shape[1]} {work.Y.shape[1]}"
        np.savetxt(file.name, np.hstack([work.X, work.Y]), header=header, comments="")
        data = ctypes.c_void_p(fann.fann_read_train_from_file(file.name.encode()))

    def train(network):
        sizes, (low, gain) = network.sizes, SIGMOIDS[network.activation]
        counts = (ctypes.c_uint * len(sizes))(*sizes)
        net = ctypes.c_void_p(fann.fann_create_standard_array(len(sizes), counts))
        for part in ("hidden", "output"):
            getattr(fann, f"fann_set_activation_function_{part}")(net, 5 if low else 3)  # sigmoids
            getattr(fann, f"fann_set_activation_steepness_{part}")(net, ctypes.c_double(gain / 2))
        fann.fann_set_training_algorithm(net, 0)  # per pattern
        fann.fann_set_train_error_function(net, 0)  # the plain difference
        fann.fann_set_learning_rate(net, ctypes.c_float(work.rate * (1 - low)))
        fann.fann_set_learning_momentum(net, ctypes.c_float(work.momentum))
        links = np.zeros(network.parameters, [("from", "u4"), ("to", "u4"), ("weight", "f8")])
        pointer = ctypes.c_void_p(links.ctypes.data)
        fann.fann_get_connection_array(net, pointer)
        layers = [np.vstack(p).T for p in zip(network.weights, network.biases, strict=True)]
        links["weight"] = np.concatenate([layer.ravel() for layer in layers])
        fann.fann_set_weight_array(net, pointer, len(links))
        return net, links, pointer, layers

    prepared = [train(network) for network in work.networks]

    def run():
        for net, *_ in prepared:
            for _ in range(work.epochs):
                fann.fann_train_epoch(net, data)
        net, links, pointer, layers = prepared[0]
        fann.fann_get_connection_array(net, pointer)
        parts = np.split(links["weight"], np.cumsum([layer.size for layer in layers])[:-1])
        return [p.reshape(layer.shape).T[:-1] for p, layer in zip(parts, layers, strict=True)]

    return run
