"""One update, spelt out with its own numbers."""

from typing import Any

import numpy as np

from novikoff.data.matrix import dense, is_sparse
from novikoff.data.source import Array
from novikoff.learn import outcome
from novikoff.model.kernel import KernelModel
from novikoff.model.linear import LinearModel
from novikoff.show.geometry.playback import Playback, PlaybackFrame
from novikoff.show.geometry.views import has_features
from novikoff.show.notation import MOST_VALUES, numeral, short, summed, units_notes, vector
from novikoff.show.results.fit import why_stopped
from novikoff.util.language import _
from novikoff.util.rounding import rounded_to_zero
from novikoff.util.wording import series

MOST_TERMS = 4  # products that fit on a line of the player


def working(playback: Playback, frame: PlaybackFrame) -> dict[str, Any]:
    """What the player shows beside a frame: pairs of what is done and how, and the row's number."""
    lines = [(_("Start"), _("No update has been made. Step on, or press play."))]
    if frame.step is not None:
        lines = Update(playback, frame.step, frame.row, frame.before).lines()
    elif frame.picture is playback.result:
        again = _("Press Play to watch the run from its start, or step through it with the arrows.")
        why = why_stopped(playback.fit)
        lines = [(_("Stopped"), why[0].upper() + why[1:]), (_("Replay"), again)]
    return {"lines": lines, "row": frame.row and frame.row.numbers.item(0)}


class Update:
    def __init__(self, playback: Playback, step: Any, row: Any, before: Any) -> None:
        self.playback, self.step, self.row, self.before = playback, step, row, before
        self.trace, self.settings = playback.trace, playback.fit.settings
        self.x, trace, at = dense(row.X)[0], self.trace, step.update - 1
        # Of a wide sparse row the first few columns would all be zero, so its own are written out.
        wide = is_sparse(row.X) and len(self.x) > MOST_VALUES and self.x.any()
        self.columns = np.flatnonzero(self.x) if wide else np.arange(len(self.x))
        self.scaled = playback.fit.stop_reason == outcome.AVERAGED  # the goal predict scales rows
        self.change = float(trace.changes[at] * trace.unit)
        self.y = 1 if self.change > 0 else -1
        # Each hyperplane that moves, and whether towards the row or away.
        self.moves = [(int(trace.lines[at]), self.y)]
        self.moves += [(int(trace.rivals[at]), -1)] if trace.joint else []

    def lines(self) -> list[tuple[str, str]]:
        settings, update = self.settings, _("Update")
        lines = [(_("Take"), self._taken()), (_("Mistake"), self._mistake())]
        if self.playback.dual:
            lines.append((update, self._alpha()))
        for line, sign_of in self.moves:
            if not self.playback.dual:
                lines.append((update, self._change("w", line, sign_of)))
            if settings.fit_intercept:
                lines.append(("", self._change("b", line, sign_of)))
        if self.scaled and self.playback.dual:
            lines.append(("", _("In this run, b takes steps of a size of its own.")))
        elif self.scaled:
            lines.append(("", _("The step was taken on scaled rows, so here it is not ηyx.")))
        elif abs(self.change) != settings.step:
            note = _("Here η is {step} times the row's weight or share.")
            lines.append(("", note.format(step=numeral(settings.step))))
        lines += [("", note) for note in units_notes(self.before.preparation)]
        if len(self.columns) < len(self.x):
            names = self.before.preparation.feature_names
            shown = [short(names[j]) for j in self.columns[:MOST_VALUES].tolist()]
            note = _("Only features that the row has are shown: {names}")
            lines.append(("", note.format(names=series(shown))))
        return lines

    def _taken(self) -> str:
        trace, y = self.trace, "+1" if self.y > 0 else "−1"
        if trace.joint:
            has = _("the label {label}")
        elif len(trace.classes) > 2:
            has = _("the label {label}, so y = {y} for {against}")
        else:
            said = str(self.step.label) == str(self.y)
            has = "y = {y}" if said else _("the label {label}, so y = {y}")
        label = has.format(label=short(self.step.label), y=y, against=short(self.step.against))
        whole = _("Row {row} has x = {x} and {label}.")
        whole = whole if has_features(self.before) else _("Row {row} has {label}.")
        return whole.format(row=self.row.numbers[0], x=self._vector(self.x), label=label)

    def _vector(self, values: Array) -> str:
        return vector(values[self.columns[: MOST_VALUES + 1]])

    def _mistake(self) -> str:
        score, margin = self.step.score, 1.0 if self.scaled else self.settings.margin
        limit = _("≤ {margin}, the margin").format(margin=numeral(margin)) if margin else "≤ 0"
        if self.trace.joint:
            own, rival = short(self.step.label), short(self.step.against)
            name = _("score")
            return f"{name}[{own}] − {name}[{rival}] = {numeral(score)} {limit}"
        formula = "y(w·x + b)"
        if self.playback.dual:
            product = "(xⱼ·x)" if isinstance(self.before, LinearModel) else "K(xⱼ, x)"
            formula = f"y(Σ αⱼyⱼ{product} + b)"
        numbers = self._products() or _factor(score)
        return f"{formula} = {numeral(self.y)} × {numbers} = {numeral(self.y * score)} {limit}"

    def _products(self) -> str | None:
        """The score as a sum of products, if they are few and the weights have not shrunk since."""
        line, playback = self.moves[0][0], self.playback
        if self.settings.penalised or self.scaled:
            return None
        if not self.playback.dual:
            weights, values = self.before.coef[line], self.x
        elif np.count_nonzero(self.step.alpha) > MOST_TERMS + 1:
            return None
        elif isinstance(self.before, KernelModel):
            weights = self.before.dual_coef[line]
            values = next(self.before.support.values(self.row.X))[1][0]
            weights, values = weights[weights != 0], values[weights != 0]
        else:
            signed = self.trace.alpha_at(self.step.update - 1, len(playback.all_rows))[line]
            used = np.flatnonzero(signed)
            weights, rows = signed[used], playback.all_rows.X[used]
            values = rounded_to_zero(rows @ self.x, abs(rows) @ abs(self.x))
        if len(weights) > MOST_TERMS:
            return None
        products = [
            (w, f"{numeral(abs(w))}×{_factor(v)}") for w, v in zip(weights, values, strict=True)
        ]
        bias = self.before.intercept[line]
        terms = [*(products or [(0, "0")]), (bias, numeral(abs(bias)))]
        return f"({summed(terms)})"

    def _alpha(self) -> str:
        name, after = f"α[{self.row.numbers[0]}]", self.step.alpha[self.step.row]
        if self.playback.fit.options.max_support:
            return _("{name} is now {value}").format(name=name, value=numeral(after))
        size = abs(self.change)
        return f"{name} ← {name} + η = {numeral(after - size)} + {numeral(size)} = {numeral(after)}"

    def _change(self, letter: str, line: int, sign: int) -> str:
        """Of one hyperplane's w or b. The bias is the weight of a constant input."""
        classes, x0, way = self.trace.classes, self.settings.x0, "+" if sign > 0 else "−"
        name = letter if len(classes) == 2 else f"{letter}[{short(classes.item(line))}]"
        after = getattr(self.step, letter)[line] if self.trace.joint else getattr(self.step, letter)
        if letter == "w":
            before, after = self._vector(self.before.coef[line]), self._vector(after)
            symbol, value = "x", f"×{self._vector(self.x)}"
        else:
            before, after = numeral(self.before.intercept[line]), numeral(after)
            symbol, value = ("", "") if x0 == 1 else ("x₀²", f"×{numeral(x0)}²")
        if self.scaled:
            return f"{name}: {before} → {after}"
        rule = f"{name} ← {name} {f'{way} η' if self.trace.joint else '+ ηy'}{symbol}"
        if self.settings.penalised and letter == "w":
            shrunk = _("{update}, and the penalty shrinks it: {after}")
            return shrunk.format(update=rule, after=after)
        return f"{rule} = {before} {way} {numeral(abs(self.change))}{value} = {after}"


def _factor(value: float) -> str:
    return f"({numeral(value)})" if value < 0 else numeral(value)
