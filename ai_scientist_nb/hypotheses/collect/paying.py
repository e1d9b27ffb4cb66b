"""The one place where money is spent. It is written down first, so that a crash or a lost reply cannot hide it."""

from ai_scientist_nb.hypotheses.collect import permission
from ai_scientist_nb.hypotheses.collect.drafting import sync_record
from ai_scientist_nb.hypotheses.collect.fieldwork import Fieldwork
from ai_scientist_nb.platforms.client import Declined, Unanswered
from ai_scientist_nb.study.records import now
from ai_scientist_nb.study.recruitment import Payer, Payment


def open_places(work: Fieldwork, amount: int, by: Payer) -> None:
    """Publish the draft, or add places to the published study, which starts recruiting at once."""
    record, draft = work.record, work.draft
    settled = [each for each in record.payments if each.done]
    record.payments = [*settled, payment := Payment(amount=amount, places=work.target, by=by, time=now())]
    work.save()
    try:
        if draft.status == "unpublished":
            work.recruiter.move(draft.id, "publish")
        else:
            work.recruiter.add_places(draft.id, payment.places)
    except Declined:
        sync_record(work)  # It is also declined if an earlier request, whose reply was lost, has just gone through.
        if not payment.done:
            record.payments = settled
            work.save()
            if by == "a standing permission":
                permission.release(work.study.root, _purchase(work))
            raise
    except Unanswered:
        pass
    sync_record(work)
    if not payment.done:
        raise Unanswered(f"{record.platform} does not show the places as open yet. Try again: nothing is bought twice.")


def open_if_permitted(work: Fieldwork) -> None:
    """Open the places that are due, if the person's standing permission covers their cost."""
    record = work.record
    if record.due is None or work.draft.status == "paused" or not permission.permissions().covering(work.study.root):
        return
    currency = work.draft.currency or work.terms.currency
    if reason := permission.draw(work.study.root, _purchase(work), record.due, currency):
        work.note(f"The standing permission was not used, since {reason}.")
    else:
        open_places(work, record.due, "a standing permission")


def _purchase(work: Fieldwork) -> str:
    return f"{work.draft.id} from {work.record.paid_places} places"
