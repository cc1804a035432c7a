"""The fits that are timed. Unless a case says otherwise, it has R's defaults."""

import re
from dataclasses import dataclass, field, replace

from .tables import FLIGHTS, real, synthetic


@dataclass(frozen=True)
class Case:
    name: str
    formula: str
    source: str | dict  # A real table's name, or the arguments of `synthetic`.
    arguments: dict = field(default_factory=dict)
    as_text: bool = False

    def table(self, seed=0):
        if not isinstance(self.source, str):
            return synthetic(**self.source, seed=seed)
        table = real(self.source, self.as_text)
        named = {*re.findall(r"[\w.]+", self.formula), self.arguments.get("weights")}
        return table if "." in named else table[[column for column in table if column in named]]


def _case(name, formula, source, as_text=False, **arguments):
    return Case(name, formula, source, arguments, as_text)


def _at_two_cps(*cases):
    """With R's defaults, and with a tenth of its cp."""
    deeper = [replace(c, name=f"{c.name}, cp 0.001", arguments=c.arguments | {"cp": 0.001}) for c in cases]
    return [case for pair in zip(cases, deeper, strict=True) for case in pair]


_MOTHERS = "gender1 + gender2 + age + afam + hispanic + other"
_WAGES = "year + age + occrecode + prestg10 + childs + wrkstat + gender + educcat + maritalcat"
_COURSES = "y ~ studage + lectage + service + factor(dept) + d"
_OWNERS = "home_ownership ~ bpl + nonwhite + vet_wwko + qob_minus_kw"
_BIRTHS = "births ~ state + year + month + day + wday"
_FILMS = "year + length + budget + votes + mpaa + Action + Animation + Comedy + Drama + Documentary + Short"
_VOTERS = (
    "state + age + female + collegeed + racef + famincr + ideo + pid7na + bornagain + religimp + churchatd"
)
_OPINIONS = "year + age + race + sex + educ + partyid + relactiv + hispanic"
_STOPS = "MDC + personSearch + vehicleSearch + race + gender + lat + long + policePrecinct + neighborhood"
_BRIBES = "f117 ~ s002 + country + s020"
_CARS = "value ~ country + category + year"
_JOBS = "log(Employed) ~ as.numeric(date) + Title"
_PETS = "is_cat ~ as.numeric(issued) + name_length + zip_code"
_TESTS = "value ~ id + days + test"

# The engines were profiled and tuned on the first group alone.
RPART = {
    "tuned real tables": _at_two_cps(
        _case("diamonds, cut", "cut ~ .", "diamonds"),
        _case("diamonds, price", "log(price) ~ .", "diamonds"),
        _case("flights, late", f"late ~ {FLIGHTS}", "flights"),
        _case("flights, delay, text", f"arr_delay ~ {FLIGHTS}", "flights", as_text=True),
        _case("Fertility, class", f"morekids ~ {_MOTHERS} + work", "Fertility"),
        _case("Fertility, exp", f"Surv(weeks, returned) ~ {_MOTHERS} + morekids", "Fertility"),
        _case("CPSSW8, anova", "earnings ~ gender + age + region + education", "CPSSW8"),
        _case("CPSSW8, weights", "earnings ~ gender + age + region + education", "CPSSW8", weights="weight"),
        _case("gss_wages, anova", f"log(realrinc) ~ {_WAGES}", "gss_wages"),
        _case("InstEval, poisson", _COURSES, "InstEval", method="poisson"),
        _case("military, class", "grade ~ branch + gender + race + hisp + rank", "military"),
        _case("mortgages, weights", _OWNERS, "mortgages", method="class", weights="weight"),
        _case("Birthdays, poisson", _BIRTHS, "Birthdays", method="poisson"),
        _case("movies, anova", f"rating ~ {_FILMS}", "movies"),
        _case(
            "movies, exp",
            "Surv(length, is_rated) ~ year + rating + votes + Action + Comedy + Drama",
            "movies",
        ),
        _case("TV16, class, text", f"votetrump ~ {_VOTERS}", "TV16", as_text=True, method="class"),
        _case("gss_abortion, class", f"abany ~ {_OPINIONS}", "gss_abortion", method="class"),
        _case("MplsStops, class", f"problem ~ {_STOPS}", "MplsStops"),
        _case("movielens, anova", "rating ~ year + genre + userId + timestamp", "movielens"),
    ),
    "untuned real tables": _at_two_cps(
        _case("wvs_immig, class", "factor(e143) ~ s002 + s003 + s020", "wvs_immig"),
        _case("wvs_justifbribe, anova", _BRIBES, "wvs_justifbribe"),
        _case("eq_passengercars, poisson", _CARS, "eq_passengercars", method="poisson"),
        _case("us_employment, anova", _JOBS, "us_employment"),
        _case("seattlepets, class, text", _PETS, "seattlepets", as_text=True),
        _case("nafld2, anova", _TESTS, "nafld2"),
    ),
    "synthetic tables": [
        _case("anova", "y ~ .", {"rows": 200_000}),
        _case("anova, tied values", "y ~ .", {"rows": 200_000, "decimals": 2}),
        _case("anova, weights", "y ~ . - w", {"rows": 100_000, "weights": True}, weights="w"),
        _case("anova, 5% missing", "y ~ .", {"rows": 100_000, "missing": 0.05}),
        _case("anova, wide", "y ~ .", {"rows": 50_000, "columns": 200}),
        _case("anova, cp 0", "y ~ .", {"rows": 50_000}, cp=0),
        _case("two classes", "y ~ .", {"rows": 200_000, "response": 2}),
        _case("information", "y ~ .", {"rows": 100_000, "response": 2}, parms={"split": "information"}),
        _case("two classes, text", "y ~ .", {"rows": 200_000, "columns": 12, "response": 2, "text": 8}),
        _case("two classes, cp 0", "y ~ .", {"rows": 50_000, "response": 2}, cp=0),
        _case("ten classes", "y ~ .", {"rows": 100_000, "response": 10}),
        _case("poisson", "cbind(time, y) ~ .", {"rows": 100_000, "response": "events"}),
        _case("exp", "Surv(time, y) ~ .", {"rows": 100_000, "response": "survival"}),
    ],
    "small tables": [
        _case("credit", "Status ~ .", "credit_data"),
        _case("credit, amount", "Amount ~ .", "credit_data"),
        _case("anova, few thousand", "y ~ .", {"rows": 3000, "columns": 10}),
        _case("anova, tiny", "y ~ .", {"rows": 100, "columns": 5}),
        _case("kyphosis", "Kyphosis ~ .", "kyphosis"),
    ],
}

CHAID = {
    "tuned real tables": [
        _case(
            "flights",
            "late ~ month + day + dep_time + dep_delay + carrier + origin + dest + distance",
            "flights",
        ),
        _case("diamonds", "cut ~ .", "diamonds"),
        _case("Fertility", f"morekids ~ {_MOTHERS} + work", "Fertility"),
        _case("gss_wages", f"realrinc ~ {_WAGES}", "gss_wages"),
        _case(
            "mortgages, weights",
            _OWNERS.replace("home_ownership", "factor(home_ownership)"),
            "mortgages",
            weights="weight",
        ),
        _case("Birthdays", _BIRTHS, "Birthdays"),
        _case("movies", f"rating ~ {_FILMS}", "movies"),
        _case("TV16", f"factor(votetrump) ~ {_VOTERS}", "TV16"),
        _case("gss_abortion", f"factor(abany) ~ {_OPINIONS}", "gss_abortion"),
        _case("MplsStops", f"problem ~ {_STOPS}", "MplsStops"),
    ],
    "untuned real tables": [
        _case("wvs_immig", "factor(e143) ~ s002 + country + s020", "wvs_immig"),
        _case("wvs_justifbribe", _BRIBES, "wvs_justifbribe"),
        _case("eq_passengercars", _CARS, "eq_passengercars"),
        _case("us_employment", _JOBS, "us_employment"),
        _case("seattlepets", _PETS, "seattlepets"),
        _case("nafld2", _TESTS, "nafld2"),
    ],
    "synthetic tables": [
        _case("continuous", "y ~ .", {"rows": 200_000}),
        _case("ordinal", "y ~ .", {"rows": 100_000, "response": "ordinal"}),
        _case("nominal, exhaustive", "y ~ .", {"rows": 100_000, "response": 3}, method="exhaustive"),
    ],
    "small tables": [
        _case("credit", "Status ~ .", "credit_data"),
        _case("kyphosis", "Kyphosis ~ .", "kyphosis", min_parent=20, min_child=7),
    ],
}
