import numpy as np
import pytest
import terrace

jax = pytest.importorskip("jax")


def assert_same(function, *arguments, **keywords):
    got, expected = (
        terrace.jax.jit(function)(*arguments, **keywords),
        jax.jit(function)(*arguments, **keywords),
    )
    assert jax.tree.structure(got) == jax.tree.structure(expected)
    for own, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(expected)):
        assert own.dtype == theirs.dtype
        np.testing.assert_allclose(own, theirs, rtol=1e-4, atol=1e-5)


def test_pytrees_and_gradients():
    def loss(parameters, x, scale):
        return scale * jax.numpy.tanh(x @ parameters["w"] + parameters["b"]).sum()

    random = np.random.default_rng(0)
    parameters = {
        "w": random.random((5, 3)),
        "b": jax.numpy.ones(3),
        "unused": np.uint8(200),
    }
    assert_same(
        jax.value_and_grad(loss, allow_int=False, argnums=1),
        parameters,
        random.random((2, 5)),
        scale=2.0,
    )
    assert_same(lambda tree: (tree, None), parameters)


def test_arrays_that_are_closed_over():
    weights = jax.numpy.arange(4096.0).reshape(64, 64)
    assert_same(lambda x: x @ weights + np.arange(64), np.ones(64, np.float32))


def test_random_keys():
    def draw(key):
        key, own = jax.random.split(key)
        return key, jax.random.bits(own, (3,))

    (key, bits), (expected_key, expected) = (
        terrace.jax.jit(draw, level=0)(jax.random.key(1)),
        draw(jax.random.key(1)),
    )
    assert key == expected_key and (bits == expected).all()


def test_static_arguments_and_new_shapes():
    head = terrace.jax.jit(lambda x, count: x[:count] * 2, static_argnums=1, level=0)
    assert [
        head(np.arange(size), count).tolist()
        for size, count in [(3, 1), (3, 2), (1, 2)]
    ] == [[0], [0, 2], [0]]
