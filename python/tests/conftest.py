import numpy as np
import pytest


@pytest.fixture
def planted():
    """A tensor of whole numbers and rank 2, and where it is observed."""
    random = np.random.default_rng(1)
    truth = np.einsum("ir,jr,kr->ijk", *(random.integers(-9, 10, (n, 2)) for n in (12, 11, 10)))
    return truth, random.random(truth.shape) < 0.6
