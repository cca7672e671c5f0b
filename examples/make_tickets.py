"""Write the tutorial's made-up support tickets, by putting stock phrases together at random."""

import csv
import random
from pathlib import Path

# For each team: what customers ask of it, and what they mention in passing.
REQUESTS = {
    "account": (
        "I cannot log in|please reset my password|how do I change my email address|"
        "close my account|the verification code never comes|someone else is using my profile|"
        "stop sending me newsletters|update my phone number"
    ),
    "billing": (
        "I was charged twice|please send an invoice|my card was declined|"
        "the discount was not applied|why is there an extra fee|change my payment method|"
        "the total on my receipt is wrong|I do not recognise this charge"
    ),
    "delivery": (
        "where is my parcel|the tracking page is empty|change my shipping address|"
        "the courier never came|can it arrive by Friday|it went to the wrong house|"
        "half of the order is missing|how long does shipping take"
    ),
    "returns": (
        "I want to send it back|it arrived broken|can I swap it for a larger size|"
        "where is my refund|please send a return label|this is the wrong colour|"
        "it stopped working after a week|is it too late for an exchange"
    ),
}
ASIDES = {
    "account": "I checked my account|I logged in today|I got your email",
    "billing": "I paid by card|I have the receipt|I used a discount",
    "delivery": "the parcel came today|shipping was quick|the courier was kind",
    "returns": "I made a return last year|my last refund was fine|nothing is broken",
}


def mistyped(text: str, rate: float, rng: random.Random) -> str:
    """Drops or doubles letters."""
    return "".join(c * rng.choice([0, 2]) if rng.random() < rate else c for c in text)


def ticket(rng: random.Random) -> list[str]:
    team, channel = rng.choices(list(REQUESTS), [2, 3, 4, 2])[0], rng.choice(["chat", "email"])
    parts = [rng.choice(REQUESTS[team].split("|"))]
    parts += [rng.choice(ASIDES[other].split("|")) for other in rng.sample(list(ASIDES), 2)]
    rng.shuffle(parts)
    # A few tickets end up with the wrong team, as real ones do.
    label = rng.choice(list(REQUESTS)) if rng.random() < 0.05 else team
    return [mistyped("; ".join(parts), 0.12 if channel == "chat" else 0.01, rng), channel, label]


def main() -> None:
    rng = random.Random(0)
    for name, size in {"train": 400, "test": 400}.items():
        with Path(__file__).with_name(f"tickets_{name}.csv").open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["id", "text", "channel", "label"])
            writer.writerows([number, *ticket(rng)] for number in range(1, size + 1))


if __name__ == "__main__":
    main()
