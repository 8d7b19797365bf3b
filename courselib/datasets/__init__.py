"""Small published data sets. Each call returns fresh arrays, with the citation and terms.

>>> chicks = chickwts()
>>> float(chicks.weight[chicks.feed == "horsebean"].mean())
160.2
>>> chicks.citation
'Anonymous (1948). Biometrika 35, 214.'
"""

# The grader loads this package without the rest of courselib, so its imports stay relative.
from ._dataset import Dataset, load

_OLD = "Public domain: published in the nineteenth century."
_FACTS = "Published figures, reproduced as facts with credit to their source."
_R = f"{_FACTS} Exported from R's datasets package (GPL-2 | GPL-3)."
_MASS = f"{_FACTS} Exported from the R package MASS (GPL-2 | GPL-3)."
_BOOT = f"{_FACTS} Exported from the R package boot (unlimited use and distribution)."


def horse_kicks() -> Dataset:
    """Deaths by horse kick in 10 Prussian army corps over 20 years (200 corps-years).

    deaths: the count in one corps-year, sorted rather than in date order.
    """
    source = "von Bortkiewicz, L. (1898). Das Gesetz der kleinen Zahlen. Leipzig: Teubner."
    return load(horse_kicks, source, _OLD)


def aircondit() -> Dataset:
    """Hours between 12 failures of the air conditioning of one Boeing 720.

    hours: the time from one failure to the next, sorted rather than in date order.
    """
    source = (
        "Proschan, F. (1963). Theoretical explanation of observed decreasing failure rate. "
        "Technometrics 5, 375-383."
    )
    return load(aircondit, source, _BOOT)


def aircondit7() -> Dataset:
    """Hours between 24 failures of the air conditioning of another Boeing 720.

    hours: the time from one failure to the next, sorted rather than in date order.
    """
    source = (
        "Proschan, F. (1963). Theoretical explanation of observed decreasing failure rate. "
        "Technometrics 5, 375-383."
    )
    return load(aircondit7, source, _BOOT)


def darwin_maize() -> Dataset:
    """Heights of 15 pairs of maize plants, one cross-fertilised and one self-fertilised.

    difference: crossed minus selfed, in eighths of an inch.
    """
    source = (
        "Darwin, C. (1876). The Effects of Cross- and Self-fertilisation in the Vegetable "
        "Kingdom. London: John Murray. As given by Fisher, R. A. (1935). The Design of "
        "Experiments."
    )
    return load(darwin_maize, source, _BOOT)


def sleep() -> Dataset:
    """Extra hours of sleep of 10 patients, each of whom tried two drugs.

    drug1, drug2: hours gained with each drug; paired, one row a patient.
    """
    source = (
        "Cushny, A. R. and Peebles, A. R. (1905). The action of optical isomers: II hyoscines. "
        "Journal of Physiology 32, 501-510. As given by Student (1908). Biometrika 6, 1-25."
    )
    return load(sleep, source, _R)


def chickwts() -> Dataset:
    """Weights of 71 six-week-old chicks, randomised to six feeds.

    weight: grams. feed: casein, horsebean, linseed, meatmeal, soybean or sunflower.
    """
    source = "Anonymous (1948). Biometrika 35, 214."
    return load(chickwts, source, _R)


def plant_growth() -> Dataset:
    """Dried weights of 30 plants under a control and two treatments.

    weight: the dried yield of one plant. group: ctrl, trt1 or trt2.
    """
    source = (
        "Dobson, A. J. (1983). An Introduction to Statistical Modelling. London: Chapman and Hall."
    )
    return load(plant_growth, source, _R)


def mendel_peas() -> Dataset:
    """Shape and colour of 556 peas from Mendel's two-trait cross.

    phenotype: shape and colour. count: the number of such peas. ratio: the 9:3:3:1 that his
    theory predicts.
    """
    source = (
        "Mendel, G. (1866). Versuche über Pflanzen-Hybriden. Verhandlungen des naturforschenden "
        "Vereines in Brünn 4, 3-47."
    )
    return load(mendel_peas, source, _OLD)


def mendel_traits() -> Dataset:
    """Mendel's seven one-trait crosses, for which his theory predicts 3:1.

    trait: the character crossed. dominant, recessive: counts in the second generation.
    """
    source = (
        "Mendel, G. (1866). Versuche über Pflanzen-Hybriden. Verhandlungen des naturforschenden "
        "Vereines in Brünn 4, 3-47."
    )
    return load(mendel_traits, source, _OLD)


def tea() -> Dataset:
    """The lady tasting tea: an outcome that Fisher discusses, not a recorded one.

    poured_first: milk or tea. said_milk, said_tea: numbers of cups.
    """
    source = (
        "Fisher, R. A. (1935). The Design of Experiments, chapter 2. Edinburgh: Oliver and Boyd."
    )
    return load(tea, source, _FACTS)


def ucb_admissions() -> Dataset:
    """Graduate admissions to Berkeley's six largest departments in 1973.

    dept: A to F. gender: male or female. admitted, rejected: counts.
    """
    source = (
        "Bickel, P. J., Hammel, E. A. and O'Connell, J. W. (1975). Sex bias in graduate "
        "admissions: data from Berkeley. Science 187, 398-404."
    )
    return load(ucb_admissions, source, _R)


def challenger() -> Dataset:
    """O-ring damage on 23 space shuttle flights before the Challenger disaster.

    temp: degrees Fahrenheit at launch. fail: 1 if any field-joint O-ring was damaged.
    """
    source = (
        "Dalal, S. R., Fowlkes, E. B. and Hoadley, B. (1989). Risk analysis of the space "
        "shuttle: pre-Challenger prediction of failure. Journal of the American Statistical "
        "Association 84, 945-957."
    )
    return load(challenger, source, _FACTS)


def birthwt() -> Dataset:
    """Birth weights of 189 babies born in Springfield, Massachusetts, in 1986.

    bwt: grams. low: 1 if under 2500 g. Of the mother: age; lwt, weight in pounds; race (1
    white, 2 black, 3 other); smoke; ptl, earlier premature labours; ht, hypertension; ui,
    uterine irritability; ftv, visits to a doctor in the first trimester.
    """
    source = "Hosmer, D. W. and Lemeshow, S. (1989). Applied Logistic Regression. New York: Wiley."
    return load(birthwt, source, _MASS)


def warpbreaks() -> Dataset:
    """Breaks in a fixed length of yarn on 54 looms.

    breaks: the count on one loom. wool: A or B. tension: L (low), M (medium) or H (high).
    """
    source = (
        "Tippett, L. H. C. (1950). Technological Applications of Statistics, p. 106. New York: "
        "Wiley."
    )
    return load(warpbreaks, source, _R)


def mtcars() -> Dataset:
    """Road tests of 32 cars from Motor Trend, 1974.

    car: make and model. mpg: miles per US gallon. wt: weight, in 1000 lb. hp: horsepower. qsec:
    seconds for a quarter mile. cyl: cylinders. disp: displacement, in cubic inches. drat: rear
    axle ratio. vs: 1 for a straight engine, 0 for a V. am: 1 for a manual gearbox, 0 for an
    automatic. gear: forward gears. carb: carburettors.
    """
    source = (
        "Henderson, H. V. and Velleman, P. F. (1981). Building multiple regression models "
        "interactively. Biometrics 37, 391-411."
    )
    return load(mtcars, source, _R)


def leukaemia() -> Dataset:
    """Remission times of 42 leukaemia patients in a matched-pairs trial of 6-MP.

    pair: the number of the matched pair. weeks: time in remission. relapsed: 0 if still in
    remission when last seen (censored). treatment: 6-MP or control.
    """
    source = (
        "Gehan, E. A. (1965). A generalized Wilcoxon test for comparing arbitrarily "
        "singly-censored samples. Biometrika 52, 203-223."
    )
    return load(leukaemia, source, _MASS)


def wind() -> Dataset:
    """Morning wind speed at LaGuardia Airport on 153 days, May to September 1973.

    month: 5 to 9. day: of the month. speed: miles per hour.
    """
    source = (
        "US National Weather Service, in Chambers, J. M., Cleveland, W. S., Kleiner, B. and "
        "Tukey, P. A. (1983). Graphical Methods for Data Analysis. Belmont: Wadsworth."
    )
    return load(wind, source, _R)


def islands() -> Dataset:
    """Areas of the 48 landmasses larger than 10,000 square miles.

    name: of the landmass. area: thousands of square miles.
    """
    source = "The World Almanac and Book of Facts (1975), p. 406."
    return load(islands, source, _R)


def rivers() -> Dataset:
    """Lengths of 141 major North American rivers.

    miles: the length of one river.
    """
    source = "The World Almanac and Book of Facts (1975), p. 406."
    return load(rivers, source, _R)


def lamb_movements() -> Dataset:
    """Movements of a fetal lamb in 240 five-second intervals.

    movements: the count in one interval, sorted rather than in time order.
    """
    source = (
        "Leroux, B. G. and Puterman, M. L. (1992). Maximum-penalized-likelihood estimation for "
        "independent and Markov-dependent mixture models. Biometrics 48, 545-558."
    )
    return load(lamb_movements, source, _FACTS)


def fecundability() -> Dataset:
    """Menstrual cycles until pregnancy for 100 smokers and 486 non-smokers.

    cycles: 1 to 12. conceived: 0 if it took more than 12 cycles (censored). smoker: 0 or 1.
    """
    source = (
        "Weinberg, C. R. and Gladen, B. C. (1986). The beta-geometric distribution applied to "
        "comparative fecundability studies. Biometrics 42, 547-560."
    )
    return load(fecundability, source, _FACTS)


def insect_sprays() -> Dataset:
    """Insects counted on 72 plots, each treated with one of six sprays.

    count: the insects on one plot. spray: A to F.
    """
    source = (
        "Beall, G. (1942). The transformation of data from entomological field experiments. "
        "Biometrika 32, 243-262."
    )
    return load(insect_sprays, source, _R)


def shoes() -> Dataset:
    """Wear of two sole materials, each of 10 boys wearing one of each.

    a, b: the wear of each material; paired, one row a boy.
    """
    source = (
        "Box, G. E. P., Hunter, W. G. and Hunter, J. S. (1978). Statistics for Experimenters, "
        "p. 100. New York: Wiley."
    )
    return load(shoes, source, _MASS)


def batters() -> Dataset:
    """Eighteen baseball players' first 45 at-bats of 1970, and the rest of their season.

    name: of the player. hits: in the first 45 at-bats. later_at_bats, later_average: after those.
    """
    source = (
        "Efron, B. and Morris, C. (1975). Data analysis using Stein's estimator and its "
        "generalizations. Journal of the American Statistical Association 70, 311-319."
    )
    return load(batters, source, _FACTS)


def school_absence() -> Dataset:
    """Days absent from school in one year, for 146 children in Walgett, New South Wales.

    days: the count for one child. sex: girl or boy. age: F0 for primary school, then the forms F1
    to F3. ethnicity: aboriginal or other. learner: average or slow, as the study classed them.
    """
    source = (
        "S. Quine, in Aitkin, M. (1978). The analysis of unbalanced cross-classifications. "
        "Journal of the Royal Statistical Society A 141, 195-223."
    )
    return load(school_absence, source, _MASS)
