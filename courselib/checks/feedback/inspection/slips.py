"""The kinds of slip that one small edit can undo. Their words point, and never give the edit."""

from enum import Enum


class Slip(Enum):
    """A name for the class report, and advice in which {} is the piece of code in question."""

    RETURN_IN_LOOP = "returns inside a loop", "this `return` ends the loop on its first pass"
    STOPS_EARLY = "leaves a loop early", "this gives up on the rest of the loop"
    INDENTATION = "wrong indentation", "check which block this line belongs to"
    NOT_RESET = "a total is not reset", "this runs once, and not for each pass of the loop"
    OVERWRITES = "overwrites a running total", "each pass of the loop replaces {} with a new value"
    GLOBAL = "uses a variable from outside", "{} is the notebook's variable, not an argument"
    FIXED = "a fixed value for an argument", "{} is fixed here, but it depends on an argument"
    FLOOR_DIVISION = "// for /", "`//` throws away the fraction"
    CARET = "^ for a power", "in Python, `^` is not a power"
    ROUNDS = "rounds", "{} throws digits away"
    NUMBER_TYPE = "wrong type of number", "check which type of number {} gives, and its limits"
    NO_COPY = "changes a shared array", "{} is not a copy, so changing one changes the other"
    IDENTITY = "`is` for `==`", "`is` asks whether two things are one object, not if they are equal"
    MASK = "integers used as a mask", "{} holds integers, which do not act as true and false here"
    ELEMENTWISE = "divides entry by entry", "{} works entry by entry, and is not a matrix's inverse"
    REPEATS = "visits a value more than once", "{} has repeated values, and the loop meets each"
    DROPS_REPEATS = "loses repeated values", "{} keeps only one of several equal values"
    ZIP = "zip stops early", "`zip` stops at the end of the shortest sequence"
    GROUPBY = "groups only neighbours", "`groupby` joins only those that are next to each other"
    NOT_PASSED = "an argument is not passed on", "this call of {} falls back on a default"
    SHARED_DEFAULT = "a default outlives the call", "the default {} is shared by all the calls"
    START = "wrong starting value", "check whether every input can improve on this first value"
    EXACT_ZERO = "tests a computed number for 0", "rounding error can keep {} from being exactly 0"
    SHARED_ROWS = "rows are one list", "every row of {} is the same list, not a copy of it"
    CONDITION = "wrong test", "check which cases this test picks out, and what is done with them"
    NO_RETURN = "does not return its value", "this value is worked out, but not returned"
    DISCARDED = "discards a result", "this makes a new value, which is not kept"
    CUT_SHORT = "a formula is cut short", "Python ends the formula here, and drops the next line"
    NOT_RAISED = "does not raise the error", "this error is made, but not raised"
    CANCELLATION = "subtracts from 1", "taking a probability near 1 away from 1 loses the tail"
    GROUPING = "wrong grouping", "check the brackets, and what each operation applies to"
    FUNCTION = "wrong function", "{} is not the function that is needed here"
    OPTION = "wrong option", "check the options of {}, and their defaults"
    SIGN = "wrong sign", "a sign is wrong, here or in a line that this one works with"
    OPERATOR = "wrong operator", "check the operation in {}"
    COMPARISON = "wrong comparison", "check whether equality should count in {}"
    LOGIC = "wrong condition", "check when {} is true: for any or all, for one or both"
    TOLERANCE = "wrong tolerance", "check how far apart {} lets numbers be and still count as equal"
    SMALL_NUMBER = "a small number matters", "{} looks harmless, but changes some answers"
    RANGE = "wrong range", "check where this range starts and ends, and what it leaves out"
    BOUNDS = "searches too narrow a range", "the answer can lie outside {}"
    AT_BOUND = (
        "searches too narrow a range",
        "the function that you give {} is right, but the answer lies beyond the search's bounds",
    )
    FALLS_SHORT = (
        "the search falls short",
        "the function that you give {} is right, but the search ends before it reaches the answer. "
        "Check its start, its tolerance and its steps against the size of the numbers",
    )
    UNSUITED = "a value does not suit every input", "check whether {} suits every input"
    SETTING = "wrong setting", "check the setting {}"
    EDGE_VALUE = "wrong value in a special case", "{} is not the right answer in that case"
    CONSTANT = "wrong constant", "check the number {}"
    ORDER = "wrong order", "check the order of the parts of {}"
    LATE_LOG = "log of a summary", "check whether the log in {} comes before or after adding up"
    COUNT = "counts the wrong thing", "{} is not the count or total that is needed here"
    VARIABLE = "wrong variable", "{} is not the quantity that is needed here"
    EXTRA_TERM = "a term too many", "check whether {} belongs here"
    EXTRA_STEP = "a step too many", "check whether {} should be applied here"
    EXTRA_LINE = "a line too many", "check whether this line is needed"
    OFF_BY_ONE = "off by one", "{} is off by one"
    FACTOR = "a constant factor is missing", "{} is off by a constant factor"
    POWER = "wrong power", "check the power of {}: squared, plain or a root"
    SCALE = "a transformation is missing", "{} is on the wrong scale: a log, or its inverse"
    RECIPROCAL = "upside down", "{} is upside down"
    COMPLEMENT = "the complement", "{} is the chance of the opposite event"
    ABSOLUTE = "ignores the sign", "think about what happens when {} is negative"
    SUM = "a sum is missing", "{} has a term for each observation, where one number is needed"
    ONCE = "a term is counted once", "check how many times {} should be counted"

    def __init__(self, title: str, template: str) -> None:
        self.title, self.template = title, template

    def advice(self, code: str) -> str:
        code = " ".join(code.replace("`", "'").split())
        return self.template.format(f"`{code if len(code) <= 50 else code[:47] + '...'}`")
