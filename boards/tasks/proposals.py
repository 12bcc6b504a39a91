"""Reads a proposal's source, and records how that ended."""

import logging

from boards.models import Proposal, ProposalReading
from boards.outages import outage_in
from boards.proposals.files import ProposalError
from boards.proposals.reading import Replaced, read
from catalog.files import CatalogError
from catalog.queues import leased
from registries.published import RegistryError

logger = logging.getLogger(__name__)
PROPOSED = ProposalReading.objects.filter(file="", fault="")


@leased(PROPOSED)
def read_proposal(reading: ProposalReading) -> None:
    row = PROPOSED.filter(pk=reading.pk)
    if reading.attempts > reading.MOST_ATTEMPTS:
        row.update(fault=f"Its worker stopped {reading.MOST_ATTEMPTS} times, probably for lack of memory.")
        return
    try:
        read(reading)
    except (Replaced, Proposal.DoesNotExist):
        pass
    except (ProposalError, RegistryError, CatalogError) as error:
        row.update(fault=str(error))
    except Exception as error:
        # Its file went with it.
        if isinstance(error, FileNotFoundError) and not row.exists():
            return
        logger.exception("Proposal %s could not be read", reading.proposal_id)
        if outage_in(error):
            # It is tried again when its lease has run out.
            row.update(attempts=reading.attempts - 1)
        else:
            row.update(fault="The site broke down while reading it. Tell a maintainer.")
