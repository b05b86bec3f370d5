"""What a call is worth, in words."""

from ..sequence import base_name
from .card import ModelCard, Stringency

_MEASURED_ON = {
    "real": "held-out real genome",
    "simulated": "simulated DNA",
    "methylome": "the held-out part of its own methylome",
}


def describe_worth(card: ModelCard, stringency: Stringency) -> str:
    """The share of bases that a cut-off calls, the known sites that it finds and, if they are enough, their ratio."""
    known = f"{stringency.recall:.0%} of the"
    if stringency.counts:
        known = f"{stringency.counts.found:,} ({stringency.recall:.0%}) of the {stringency.counts.sites:,}"
    found = f"finds {known} known sites in its validation part"
    if card.background is None or stringency.share_called is None:
        return f"This cut-off calls {percent(stringency.false_positive_rate)} of the model's negatives and {found}."
    base = base_name(card.mark)
    called = f"calls {percent(stringency.share_called)} of the {base}s in {_MEASURED_ON[card.background]}"
    opening = f"For {card.species}, this cut-off {called} and {found}."
    if stringency.enrichment and stringency.enrichment_interval:
        low, high = map(factor, stringency.enrichment_interval)
        likely = f"{times(stringency.enrichment)} as likely to be a site as a random {base}"
        return f"{opening} A call is {likely} (95% interval {low} to {high})."
    if stringency.counts:
        return f"{opening} That is too little to say how much likelier a call is to be a site than a random {base}."
    return opening


def percent(share: float) -> str:
    """Two significant digits."""
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"


def factor(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"


def times(ratio: float) -> str:
    return f"{factor(ratio)} times"
