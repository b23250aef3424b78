import numpy as np

from training.fitting.perceptrons import Examples, Settings, fit_perceptron


def test_it_learns_which_candidate_and_which_class():
    """The right candidate has the largest first feature; its class is the others' exclusive or."""
    features = np.random.default_rng(0).normal(0, 1, (600, 3, 3)).astype(np.float32)
    rows, best = np.arange(600), features[..., 0].argmax(axis=1)
    classes = (features[rows, best, 1:].prod(axis=1) > 0).astype(int)
    is_right = np.zeros((600, 3, 2), bool)
    is_right[rows, best, classes] = True
    features = 10 * features + 5
    examples = Examples(features[:500], is_right[:500], np.ones(500))
    fitted = fit_perceptron(examples, Settings(16, 600, 64, noise=0, decay=0.01, members=2))
    chosen = fitted.logits(features[500:]).reshape(100, -1).argmax(axis=1)
    assert is_right[500:].reshape(100, -1)[np.arange(100), chosen].mean() > 0.8
