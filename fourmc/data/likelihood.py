"""Binomial log-likelihood ratios of calls among sites, in nats."""

import numpy as np
from numpy.typing import NDArray

Count = int | NDArray
Nats = NDArray[np.float64]

SIGNIFICANT_NATS = 8  # There are some 450 ways to divide sites by one letter, and chance seldom gives the best as much.

_NEARLY_NEVER = 1e-12


def nats_against(share: float, called: Count, sites: Count) -> Nats:
    """How much likelier the calls are at their own share than at this one."""
    return _log_likelihood(called, sites) - _log_likelihood(called, sites, share)


def nats_of_division(called: Count, sites: Count, all_called: Count, all_sites: Count) -> Nats:
    """How much likelier all the calls are if some of the sites have a share of their own."""
    apart = _log_likelihood(called, sites) + _log_likelihood(all_called - called, all_sites - sites)
    return apart - _log_likelihood(all_called, all_sites)


def _log_likelihood(called: Count, sites: Count, share: float | None = None) -> Nats:
    rate = np.clip(called / np.maximum(sites, 1) if share is None else share, _NEARLY_NEVER, 1 - _NEARLY_NEVER)
    return called * np.log(rate) + (sites - called) * np.log1p(-rate)
