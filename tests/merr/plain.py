"""The paper's objective, written as plainly as its formula."""

import numpy as np
from scipy.special import expit as g


def err_bound(f, r):
    """L_u, for one user's scores and relevances."""
    others = [np.delete(np.log(1 - r * g(f - f[i])), i).sum() for i in range(len(f))]
    return r @ (np.log(g(f)) + others)
