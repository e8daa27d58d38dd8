"""`recommend`: a table of user, item and rating, completed by alternating least squares."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from derive.errors import InputError
from derive.figures import Figure, Panel, Series
from derive.fitting.design import LARGEST
from derive.fitting.options import Progress, penalty_of, require_count, silent, table_from
from derive.fitting.prose import LISTED_ROWS, abridged, checked, derived, line, number, say, section, table
from derive.fitting.results import Profile, Rating, Recommendation
from derive.model.columns import Table, lookalikes
from derive.steps import Step
from numeric.factors import MAX_SWEEPS, Factors, Ratings, Side, alternate, first_guess

ROLES = {
    "user": ("user", "user_id", "customer", "viewer", "person"),
    "item": ("item", "item_id", "movie", "movie_id", "film", "product", "product_id", "book", "song"),
    "rating": ("rating", "score", "stars"),
}
MAX_RANK = 100
MAX_ENTRIES = 100_000_000
"""Of the users' or the items' normal equations together."""
PENALTY_SCALES = (30, 10, 3, 1, 0.3, 0.1, 0.01, 0.001)
"""The penalties tried, in standard deviations of the ratings."""
HELD_OUT_SHARE = 10


def recommend(
    data: Any,
    rank: int = 2,
    *,
    penalty: float | str = "cv",
    offsets: bool = True,
    top: int = 3,
    predict: Any = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Recommendation:
    """Fit `rank` factors to the columns user, item and rating, or to the only three, in that order.

    The objective is not convex, so the minimum found is local. `predict` is a table of users and items.
    """
    require_count("rank", rank, 1, MAX_RANK)
    require_count("top", top, 0, 1000)
    require_count("seed", seed, 0, 2**32)
    progress("Reading", 0, 1)
    source = table_from(data, [name for names in ROLES.values() for name in names])
    titles = _columns(source, ROLES)
    ratings, names, notes = _read(source, titles, rank)
    weight, held_out, start = (
        penalty_of("recommender's", penalty),
        None,
        first_guess(ratings, rank, offsets, seed),
    )
    if weight == 0:
        raise InputError("With no penalty the vectors are not determined.", "Give a small one, such as 0.01.")
    if weight is None:
        weight, held_out, start = _choose_penalty(ratings, rank, offsets, seed, progress)
    factors, objectives = start, []
    for factors, objective in alternate(ratings, start, weight, offsets):  # noqa: B007
        objectives.append(objective)
        progress("Alternating", len(objectives), MAX_SWEEPS)
    if len(objectives) == MAX_SWEEPS:
        notes.append(
            f"The objective was still falling after {MAX_SWEEPS} sweeps; a larger penalty settles sooner."
        )
    result = Recommendation(
        heading=f"Alternating least squares of rank {rank}: {len(names[0])} users, {len(names[1])} items",
        rank=rank,
        n=len(ratings.values),
        penalty=weight,
        mean=factors.level,
        objectives=tuple(objectives),
        rmse=_rmse(factors, ratings),
        held_out_rmse=held_out,
        users=_profiles(names[0], factors.users),
        items=_profiles(names[1], factors.items),
        recommendations=tuple(_best_unrated(factors, ratings, names, top)),
        predictions=None if predict is None else _predictions(factors, names, titles, predict, notes),
        notes=tuple(notes),
    )
    return replace(
        result,
        summary=tuple(_summary(result)),
        account=partial(_sections, result, offsets),
        figure=partial(_figure, result),
    )


def _columns(found: Table, roles: Mapping[str, Sequence[str]]) -> list[str]:
    """Each role's column by its name, or else in order, if just enough columns have no role's name."""
    named = [next((found.title(name) for name in names if found.has(name)), "") for names in roles.values()]
    taken = {*named, *(found.title(name) for name in ROLES["rating"] if found.has(name))}
    others = [title for title in found.header if title not in taken]
    if all(named) or len(others) == named.count(""):
        return [title or others.pop(0) for title in named]
    raise found.no_column(list(roles)[named.index("")])


def _read(found: Table, titles: Sequence[str], rank: int) -> tuple[Ratings, list[list[str]], list[str]]:
    user, item, rating = titles
    columns, kept, note = found.complete([rating], [user, item])
    (user_names, users), (item_names, items) = (
        np.unique(columns[key], return_inverse=True) for key in (user, item)
    )
    shape = (len(user_names), len(item_names))
    _, firsts = np.unique(users * shape[1] + items, return_index=True)
    if len(firsts) < len(users):
        again = np.setdiff1d(np.arange(len(users)), firsts)[0]
        cause = f"{user_names[users[again]]} rates {item_names[items[again]]} a second time"
        raise InputError(
            f"{found.place(np.flatnonzero(kept)[again])}: {cause}.", "Keep one rating for each pair."
        )
    if rank > (highest := min(*shape, math.isqrt(MAX_ENTRIES // max(shape)) - 1)):
        raise InputError(
            f"Rank {rank} is too high for {shape[0]:,} users and {shape[1]:,} items.",
            f"Give at most {highest}.",
        )
    if np.abs(columns[rating]).max() > LARGEST:
        raise InputError(f"A rating is larger than {LARGEST:g}.", "Correct it, or change the units.")
    notes = [*found.notes, *filter(None, [note])]
    notes += islice(chain(lookalikes(user, user_names), lookalikes(item, item_names)), LISTED_ROWS)
    if [user.lower(), item.lower(), rating.lower()] != list(ROLES):
        notes.append(f"The users are read from {user}, the items from {item} and the ratings from {rating}.")
    return Ratings(users, items, columns[rating], shape), [user_names.tolist(), item_names.tolist()], notes


def _rmse(factors: Factors, ratings: Ratings) -> float:
    return float(np.sqrt(factors.squared_error(ratings) / len(ratings.values)))


def _choose_penalty(
    ratings: Ratings, rank: int, offsets: bool, seed: int, progress: Progress
) -> tuple[float, float | None, Factors]:
    """The penalty with the least error on held-out ratings, that error, and the factors that it gave."""
    order, spread = (
        np.random.default_rng(seed).permutation(len(ratings.values)),
        float(ratings.values.std()) or 1.0,
    )
    cut = len(order) // HELD_OUT_SHARE
    if cut < 3:
        return spread, None, first_guess(ratings, rank, offsets, seed)
    test, training = ratings.on(order[:cut]), ratings.on(order[cut:])
    fresh, trials = first_guess(training, rank, offsets, seed), list[tuple[float, float | None, Factors]]()
    for done, scale in enumerate(PENALTY_SCALES):
        progress("Choosing the penalty", done, len(PENALTY_SCALES))
        # A factor that a heavy penalty has shrunk away would take many sweeps to grow back.
        alive = trials and np.linalg.norm(trials[-1][2].items.vectors, axis=0).min() > 0.1 * np.sqrt(spread)
        for factors, _ in alternate(
            training, trials[-1][2] if alive else fresh, scale * spread, offsets, 1e-4
        ):
            reached = factors
        trials.append((scale * spread, _rmse(reached, test), reached))
    return min(trials, key=lambda trial: trial[1] or 0.0)


def _profiles(names: Sequence[str], side: Side) -> tuple[Profile, ...]:
    return tuple(map(Profile, names, side.offsets.tolist(), map(tuple, side.vectors.tolist())))


def _best_unrated(factors: Factors, ratings: Ratings, names: list[list[str]], top: int) -> Iterator[Rating]:
    by_user = np.split(ratings.items[np.argsort(ratings.users)], np.cumsum(np.bincount(ratings.users))[:-1])
    for user, rated in enumerate(by_user if top else ()):
        scores = factors.items.vectors @ factors.users.vectors[user] + factors.items.offsets
        scores[rated] = -np.inf
        best = np.argpartition(-scores, min(top, len(scores) - 1))[:top]
        for item in best[np.argsort(-scores[best])]:
            if scores[item] > -np.inf:
                yield Rating(
                    names[0][user],
                    names[1][item],
                    float(factors.level + factors.users.offsets[user] + scores[item]),
                )


def _predictions(
    factors: Factors, names: list[list[str]], titles: Sequence[str], data: Any, notes: list[str]
) -> tuple[Rating, ...]:
    roles = {role: (title, *ROLES[role]) for role, title in zip(("user", "item"), titles, strict=False)}
    found = table_from(data, [*roles["user"], *roles["item"]])
    asked = [found.labels(title).tolist() for title in _columns(found, roles)]
    notes += found.notes
    places = [{name: at for at, name in enumerate(known)} for known in names]
    users, items = (
        np.array([at.get(name, -1) for name in each]) for at, each in zip(places, asked, strict=True)
    )
    known = (users >= 0) & (items >= 0)
    if not known.all():
        notes.append(
            f"{int((~known).sum())} of the pairs name a user or item with no rating, and get no prediction."
        )
    values = [
        value if seen else None
        for value, seen in zip(factors.predict(users, items).tolist(), known, strict=True)
    ]
    return tuple(map(Rating, *asked, values))


def _summary(result: Recommendation) -> Iterator[Step]:
    header = ["user", "item", "predicted rating"]
    yield say(
        "With $lambda$ = {}, the root mean squared error on the {} ratings is {}.",
        result.penalty,
        result.n,
        result.rmse,
    )
    if result.held_out_rmse is not None:
        yield say(
            "On the tenth of them that was held out to choose $lambda$, it was {}.", result.held_out_rmse
        )
    if best := result.recommendations:
        caption = "Best unrated items" + f" (the first {LISTED_ROWS} of {len(best)})" * (
            len(best) > LISTED_ROWS
        )
        yield table(caption, header, [(each.user, each.item, each.rating) for each in best[:LISTED_ROWS]])
    if result.predictions:
        yield table(
            "Predictions", header, [(each.user, each.item, each.rating) for each in result.predictions]
        )


def _sections(result: Recommendation, offsets: bool) -> tuple[Step, ...]:
    return (section("Alternating least squares", _account(result, offsets)),)


def _account(result: Recommendation, offsets: bool) -> Iterator[Step]:
    prediction = "mu + b_u + c_i + p_u'*a_i" if offsets else "p_u'*a_i"
    yield line(f"f(u, i) = {prediction}", "the prediction, from a vector for each user and one for each item")
    yield line("J = R + lambda*(norm(P)^2 + norm(A)^2)", "$R$ is the squared error over the observed ratings")
    less = ", less $mu + b_u + c_i$" * offsets
    yield say(
        f"Fix the items. For one user, $A$ has a row for each item rated, and $r$ holds the ratings{less}."
    )
    yield from derived(
        "A matrix(m, k); r vector(m); p vector(k); lambda > 0; find ArgMin[norm(r - A*p)^2 + lambda*norm(p)^2, p]"
    )
    if offsets:
        yield say("$mu$ is the mean rating, and $b_u$ is this ridge regression's free intercept.")
    yield say("The items are then fitted in the same way. The minimum that this reaches is local.")
    yield table(
        "Sweeps",
        ["sweep", "objective"],
        abridged([(at, number(q, 10)) for at, q in enumerate(result.objectives, 1)]),
    )
    objectives = np.array(result.objectives)
    yield checked(
        bool((np.diff(objectives) <= 1e-10 * objectives[1:]).all()), "Check: the objective never rose."
    )


def _figure(result: Recommendation) -> Figure:
    falling = Series("line", np.arange(1, len(result.objectives) + 1), np.array(result.objectives))
    return Figure(("The objective after each sweep",), (Panel(("sweep",), ("objective",), (falling,)),))
