import pytest
import terrace

torch = pytest.importorskip("torch")
pytest.importorskip("torch_mlir")


def network():
    return torch.nn.Sequential(
        torch.nn.Embedding(10, 8), torch.nn.Linear(8, 4), torch.nn.Tanh()
    )


@pytest.mark.parametrize("freeze", [False, True])
def test_weights_and_shapes_may_change(freeze):
    model = network()
    fast = torch.compile(
        model, backend=terrace.torch.backend, options={"freeze": freeze}
    )
    with torch.no_grad():
        for count in (3, 3, 5):
            torch.testing.assert_close(
                fast(torch.arange(count)), model(torch.arange(count))
            )
            model[1].weight.mul_(2)
        with pytest.raises(terrace.RunError):
            fast(torch.arange(5) + 9)


def test_gradients_and_updates_in_place():
    def step(x, w, total):
        total.add_(1)
        return (x @ w.t()).relu().sum() * total

    x, w, total = (
        torch.rand(3, 4),
        torch.randn(5, 4, requires_grad=True),
        torch.ones(()),
    )
    (got,) = torch.autograd.grad(
        torch.compile(step, backend=terrace.torch.backend)(x, w, total), w
    )
    (expected,) = torch.autograd.grad(step(x, w, torch.ones(())), w)
    torch.testing.assert_close(got, expected)
    assert total == 2
