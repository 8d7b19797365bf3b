import random
import re

from courselib.grading.similarity.answers import Reader, library_functions
from courselib.grading.similarity.matches import like_library, similar_students

STARTER = '''def fit(x, tolerance=1e-9):
    """The estimate, by Newton's method."""
    x = np.asarray(x, dtype=float)
    if x.ndim != 1 or len(x) < 2 or not np.all(np.isfinite(x)) or np.any(x <= 0):
        raise ValueError("x must hold at least two positive numbers")
'''
ODD = """    rate, steps = 1 / sorted(x)[len(x) // 2], 0
    while steps < 250 and abs(len(x) / rate - x.sum()) > tolerance:
        rate = max(rate / 7, rate + (len(x) / rate - x.sum()) * rate**2 / len(x))
        steps += 1
    return float(rate)
"""
USUAL = """    n = len(x)
    rate = n / np.sum(x)
    information = n / rate**2
    se = 1 / np.sqrt(information)
    return {"rate": rate, "se": se, "low": rate - 1.96 * se, "high": rate + 1.96 * se}
"""
ESSAY = (
    "Picture a hill in fog: a sharp summit tells a walker exactly where she stands, while a "
    "broad plateau leaves her guessing, and the second derivative measures just that sharpness."
)
CODE = Reader([STARTER], prose=False, starters=[STARTER])


def found(answers, reader=CODE, others=USUAL):
    texts = {f"other{i}": others for i in range(27)} | answers
    starter = "" if reader.prose else STARTER
    texts = {student: starter + text for student, text in texts.items()}
    return [case[0][1].students for case in similar_students([("p", reader.read_all(texts))])]


def test_a_copy_is_found_through_new_names_comments_layout_and_padding():
    disguised = ODD.replace("rate", "lam").replace("steps", "k").replace(" / ", "/")
    disguised = "    # my own work\n    print('go', [i for i in range(3)])\n" + disguised
    assert found({"a": ODD, "b": disguised}) == [("a", "b")]


def test_a_ring_is_one_finding():
    assert found(dict.fromkeys("abcd", ODD)) == [("a", "b", "c", "d")]


def test_starter_code_short_answers_and_the_usual_answer_are_not_findings():
    short = "    return (1 / np.mean(x)) ** 1.0 + 0\n"
    assert found({"a": "", "b": "", "c": short, "d": short, "e": ODD}) == []


def test_a_small_shared_quirk_in_the_usual_answer_is_not_a_finding():
    quirk = USUAL.replace("1 / np.sqrt(information)", "information**-0.5")
    assert found({"a": quirk, "b": quirk}) == []


def test_code_that_does_not_parse_is_compared_too():
    assert found({"a": ODD, "b": "  ((( $\n" + ODD + '"""'}) == [("a", "b")]


def test_only_the_shared_lines_are_shown_as_shared():
    one = CODE.read("a", STARTER + "    print(sum([1, 2]), end='')\n" + ODD)
    assert one.shared_lines(CODE.read("b", STARTER + ODD)) == {6, 7, 8, 9, 10}


def test_written_answers_count_unless_they_quote_the_question():
    answers = {"a": ESSAY, "b": ESSAY.upper().replace("WALKER", "HIKER")}
    assert found(answers, Reader([], prose=True), others="It is curved.") == [("a", "b")]
    assert found(answers, Reader([ESSAY], prose=True), others="It is curved.") == []


def test_an_answer_copied_from_the_reference_is_found_and_an_honest_one_is_not():
    library = library_functions()
    name = max(library, key=lambda name: len(CODE.own_phrases(CODE.read("", library[name]))))
    copy = re.sub(r"def \w+", "def mine", library[name])
    answers = CODE.read_all({"a": copy, "b": STARTER + ODD, "c": STARTER + USUAL})
    [match] = like_library(answers, CODE.read_all(library))
    assert (match.students, match.right.author) == (("a",), name)


WAYS = [
    ["x = np.asarray(x)", "x = np.array(x, dtype=float)", "x = [float(v) for v in x]"],
    ["n = len(x)", "n = x.size", "n = np.shape(x)[0]"],
    ["m = np.mean(x)", "m = sum(x) / n", "m = x.sum() / n"],
    ["s = np.sum((x - m) ** 2) / n", "s = np.var(x)", "s = sum((v - m) ** 2 for v in x) / n"],
    ["f = -n / 2 * np.log(2 * np.pi * s)", "f = -0.5 * n * (np.log(s) + np.log(2 * np.pi))"],
    ["return f - n / 2", "return float(f - 0.5 * n)"],
]


def test_independent_work_of_ordinary_parts_is_no_finding_but_a_whole_copy_of_it_is():
    rng, problems = random.Random(0), []
    for title in "pqrst":
        texts = {f"s{i:02}": "\n".join(map(rng.choice, WAYS)) for i in range(60)}
        problems.append((title, CODE.read_all(texts | {"s01": texts["s00"]})))
    [case] = similar_students(problems)
    assert [(title, match.students) for title, match in case] == [
        (t, ("s00", "s01")) for t in "pqrst"
    ]
