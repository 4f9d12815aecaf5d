"""The reports on a verdict and on suspect labels, with every row that they rest on."""

from typing import Any

from novikoff.data.dataset import Account
from novikoff.show.geometry.drawn_rows import Rows
from novikoff.show.geometry.evidence import evidence, fewest_picture, plane_model, suspects_picture
from novikoff.show.geometry.lettering import label_text
from novikoff.show.page.document import Report
from novikoff.show.page.plots import Plots
from novikoff.show.page.reports import headline_equations, report_page
from novikoff.show.page.tables import FIRST_ROWS, Cell, PageTable, rows_table, weights_table
from novikoff.show.terminal import ranking
from novikoff.show.terminal.summary import data_facts
from novikoff.show.terminal.verdict import Verdict, verdict_sentence
from novikoff.util.language import _, pgettext


def check_report(verdict: Verdict, rows: Rows, hulls: bool = False) -> Report:
    proof, plots = verdict.proof, Plots()
    sentence, fewest = verdict_sentence(proof), verdict.fewest and not proof.separable
    facts = [fact for fact in verdict.headline() + verdict.details() if fact[1] != sentence]
    return report_page(
        verdict.data, sentence, facts, plots, [plots.add(evidence(proof, rows, hulls))],
        also=[fewest_picture(proof, rows, hulls)] if fewest else [],
        equations=headline_equations(plane_model(proof), 8, rows) if proof.separable else [],
        tables=_proof_tables(verdict, rows),
    )  # fmt: skip


def suspects_report(found: Any, data: Account, rows: Rows) -> Report:
    plots, sentence = Plots(), ranking.sentence(found)
    frames = [plots.add(suspects_picture(found, rows))]
    tables = [_suspects_table(found, data, rows)]
    return report_page(data, sentence, data_facts(data), plots, frames, tables=tables)


def _proof_tables(verdict: Verdict, rows: Rows) -> list[PageTable]:
    proof: Any = verdict.proof

    def of_rows(title: str, note: str, places: Any, more: Any = None) -> PageTable:
        return rows_table(title, note, rows, places, proof.classes, more or {})

    tables = []
    if proof.separable:
        note = _("No row is nearer to the plane than these.")
        touching = of_rows(_("The rows that touch the margin"), note, proof.support_rows)
        tables += [weights_table(plane_model(proof), rows), touching]
    if proof.witness_rows is not None:
        more = {_("against"): proof.witness_rivals} if proof.shared_point is None else {}
        more[pgettext("of a witness row", "weight")] = proof.witness_weights
        title = _("The rows in conflict")
        tables.append(of_rows(title, _meaning_of_weights(proof), proof.witness_rows, more))
    if verdict.fewest and not proof.separable:
        note = _("The best plane found gets these wrong. Without them, the rest is separable.")
        tables.append(of_rows(_("The rows in the way"), note, proof.fewest.rows))
    if verdict.weak and proof.weak.coef is not None and len(proof.weak.rows) < len(rows):
        note = _("The weak plane has these strictly on their own side, and every other row on it.")
        tables.append(of_rows(_("The rows off the weak plane"), note, proof.weak.rows))
    if len(proof.classes) > 2:
        header = [_("class"), _("verdict")]
        tables.append(_splits(_("Each class against the rest"), header, proof.against_rest))
    if verdict.pairs:
        header = [_("class"), _("against"), _("verdict")]
        tables.append(_splits(_("Each pair of classes"), header, proof.pairs))
    return tables


def _suspects_table(found: Any, data: Account, rows: Rows) -> PageTable:
    """The flagged rows or, if there are none, the first few."""
    n = len(found.flagged) or min(FIRST_ROWS, len(rows))
    title = _("The labels worth a look") if len(found.flagged) else _("The least certain labels")
    ids = getattr(data, "ids", None)
    more = {} if ids is None else {str(data.preparation.id_column): ids[found.rows[:n]].astype(str)}
    more |= {_("suggested"): found.suggested[:n], _("suspicion"): found.scores[:n]}
    if found.identical[:n].any():
        twin = _("identical to row {row}, labelled {label}")
        labels = found.model.classes[rows.codes]
        more[_("remark")] = [
            twin.format(row=rows.numbers[at], label=label_text(labels[at])) if at >= 0 else ""
            for at in found.twins[:n]
        ]
    note = _("The most suspect come first. A high suspicion is a reason to look, not a proof.")
    return rows_table(title, note, rows, found.rows[:n], found.model.classes, more)


def _meaning_of_weights(proof: Any) -> str:
    if proof.shared_point is None:
        return _(
            "The weights add up to 1. Whatever the model, the rows' leads over the classes beside "
            "them average to zero with these weights, so some row is not ahead."
        )
    if not proof.fit_intercept:
        return _(
            "The weights add up to 1. Summed with them, the rows of the two classes give the same "
            "vector, so no plane through the origin can part them."
        )
    return _(
        "The weights add up to 1, half for each class. Averaged with them, the rows of either "
        "class give the same point, the star, which cannot lie on both sides of a plane."
    )


def _splits(title: str, header: list[str], splits: list[Any]) -> PageTable:
    def cells(split: Any) -> list[Cell]:
        labels = [split.label] if split.other is None else [split.label, split.other]
        return [*(Cell(label_text(label)) for label in labels), Cell(_(split.verdict))]

    return PageTable(title, header, list(map(cells, splits)))
