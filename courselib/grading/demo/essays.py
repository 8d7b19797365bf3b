"""Generated answers to the written questions of ps1_mle, which differ as a class's do.

Each is a row of points, one for each deduction of the question's rubric and in its order. A point
is made in one of many ways, or fumbled, or left out. `<a|b>` stands for either.
"""

import random
import re

_CHOICE = re.compile(r"<([^<>]*)>")

_POINTS = {
    "ps1_derivation": [
        (
            r"<Taking logs of the density and summing,|Adding up the log-densities gives|For this "
            r"sample I get|From the Pareto density,|The log-likelihood is|We start from> <$$\ell = "
            r"n\log\alpha + n\alpha\log m - (\alpha+1)\sum_i \log x_i$$|$$\ell(m,\alpha) = \sum_i "
            r"[\log\alpha + \alpha\log m - (\alpha+1)\log x_i]$$>",
            r"<I think the|The|My> log-likelihood is $$\ell = n\log\alpha + \alpha\log m - \alpha"
            r"\sum_i \log x_i$$",
        ),
        (
            r"<This holds|That formula is valid|It is right|The expression applies> <only if|as "
            r"long as|provided that|when> $m \le \min x_i$<.|, or else a density is zero.|; above "
            r"that the likelihood vanishes.>",
            r"<This holds|It works> for <any|every|all> $m \gt 0$.",
        ),
        (
            r"<The slope in $m$|Its derivative in $m$|The score for $m$|Differentiating in $m$> "
            r"<gives|comes to|works out as> $n\alpha/m$, <which is always positive|and that is "
            r"never zero|positive for every value|so there is no root>.",
            r"<Setting the derivative to zero|Solving for a flat point> <does not work|fails|is "
            r"too hard> <here|this time|for this model>.",
        ),
        (
            "<So|Hence|This means|It follows that> <we push|one takes|I make|we should set> $m$ "
            "<as high as|as far up as|as large as> <the data allow|it can go|is permitted>.",
            "",
        ),
        (
            r"<That|The edge|This boundary|The best value> <is|lies at|turns out to be> $\hat m = "
            r"\min x_i$<.|, the shortest observation.|, the sample minimum.>",
            r"<I therefore use|So we can take|A sensible choice is> $\hat m = \bar x$.",
        ),
        (
            r"<For the shape,|Next,|With that fixed,|As for the other parameter,> <solving|setting|"
            r"putting> $n/\alpha - \sum \log(x_i/\hat m) = 0$ <gives|yields|leads to> $$\hat\alpha "
            r"= \frac{n}{\sum_i \log(x_i/\hat m)}$$",
            r"<Then|Likewise|In the same way> $\hat\alpha = \frac1n \sum \log x_i$.",
        ),
        (
            r"<The second derivative|The curvature|Differentiating again> <gives|shows|leaves> $-n/"
            r"\alpha^2$, <negative everywhere|below zero|always negative>, <so it is a maximum|"
            r"hence a peak|which confirms it>.",
            "<It must be a maximum|This is the top> <since it is the MLE|because my code agrees>.",
        ),
    ],
    "ps1_verdict": [
        (
            "<The data favour|The winner is|Highest in my table is|I would choose|Best of the five "
            "is> the Fréchet<| model| family><, at $-985.9$.|.|, just ahead of the inverse gamma.>",
            "<I prefer|The data seem to favour> the Pareto, <as it has the longest tail|since "
            "rivers follow a power law>.",
        ),
        (
            r"<Its likelihood ratio over the runner-up|The ratio to second place|Against the next "
            r"best the ratio> <is about|comes to|is roughly> <$e^{2.2} \approx 9$|9|nine to one>.",
            "<The likelihood ratio|The ratio> is <$985.9/988.1$, nearly 1|2.2>.",
        ),
        (
            "<Constants|The dropped terms|Normalising constants> <differ between families|are not "
            "the same from model to model|cancel only within one family>, <so they must stay|and "
            "have to be kept|so dropping them would spoil this>.",
            "<Constants never matter|Dropping constants is harmless>, <as they do not move the "
            "maximum|because they cancel>.",
        ),
        (
            "<I estimate the chance|The fitted probability|My figure for the chance> <of a river "
            "over 2,000 miles|of so long a river|of passing 2,000 miles> <at|is> <0.027|2.7%>.",
            "",
        ),
        (
            "<By invariance|Thanks to the invariance property|Since it is a function of the "
            "parameters>, <this is itself an MLE|plugging in gives its MLE|it is an MLE too>.",
            "<It is an MLE|We call it an MLE> because <it is the most likely|we used the data>.",
        ),
        (
            "<We would expect|The model predicts|That makes> <3.8|nearly four|about 4> <of 141|"
            "such rivers|in the sample>, <and we see four|so they are no freaks|as observed>.",
            "<The four long rivers are|Those four look like> <outliers|freaks|unusual cases>.",
        ),
        (
            "<Maximum likelihood|The method|An MLE> <only finds|promises just|picks merely> the "
            "best <member of the family|fit within the model|parameters for the assumed form>.",
            "<Maximum likelihood|The method> <finds the truth|is always right> with enough data.",
        ),
        (
            "<Whether the model is any good|The quality of the fit|How well the tail is described> "
            "<needs its own check|is a separate question|must be judged from the plot>.",
            "",
        ),
    ],
}
GIVEN_UP = "I ran out of time."


def essay(question: str, skill: float, rng: random.Random) -> tuple[str, list[int]]:
    """An answer, and the positions of the points that it does not make."""
    points = _POINTS[question]
    if rng.random() > skill + 0.3:
        return GIVEN_UP, list(range(len(points)))
    missed = [number for number in range(len(points)) if rng.random() > (1 + skill) / 2 - 0.05]
    text = ""
    for number, (made, fumbled) in enumerate(points):
        sentence = rng.choice([fumbled, fumbled, ""]) if number in missed else made
        if sentence:
            text += _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), sentence)
            text += rng.choice([" ", " ", "\n\n"])
    return re.sub(r" ?(\$\$.*?\$\$) ?", r"\n\n\1\n\n", text).strip(), missed
