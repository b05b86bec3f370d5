"""What a call is worth, in words."""

from .card import ModelCard, Stringency

_MEASURED_ON = {"real": "held-out real genome", "simulated": "simulated DNA"}


def describe_worth(card: ModelCard, stringency: Stringency) -> str:
    """The share of cytosines that a cut-off calls, the share of known sites that it finds, and their ratio."""
    found = f"finds {stringency.recall:.0%} of the known sites in its validation part"
    if card.background is None or stringency.share_called is None or stringency.enrichment is None:
        return f"This cut-off calls {percent(stringency.false_positive_rate)} of the model's negatives and {found}."
    called = f"calls {percent(stringency.share_called)} of the cytosines in {_MEASURED_ON[card.background]}"
    return (
        f"For {card.species}, this cut-off {called} and {found}. "
        f"A call is {times(stringency.enrichment)} as likely to be a site as a cytosine picked at random."
    )


def percent(share: float) -> str:
    """Two significant digits."""
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"


def times(factor: float) -> str:
    return f"{factor:,.0f} times" if factor >= 10 else f"{factor:.1f} times"
